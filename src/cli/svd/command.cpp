// tegula svd
#include "src/cli/command.hpp"

#include <algorithm>
#include <cstdio>
#include <limits>
#include <memory>

#include "src/cli/io/result_files.hpp"
#include "src/cli/support/error.hpp"
#include "src/cli/support/file_flags.hpp"
#include "src/cli/support/memory.hpp"
#include "src/cli/svd/solver.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {
namespace {

struct Request {
  std::string a;
  std::optional<std::string> values;
  std::optional<std::string> left;
  std::optional<std::string> right;
  TableOptions tables;
};

/// All but A may be absent.
struct Files {
  std::unique_ptr<MatrixReader> a;
  ResultFiles results;
  OutputFile* values = nullptr;
  OutputFile* left = nullptr;
  OutputFile* right = nullptr;

  /// Either side's vectors are checked by means of the other's.
  bool need_vectors() const { return left != nullptr || right != nullptr; }
};

template <Scalar T>
void print_report(std::FILE* stream, Header a, const Decomposition<T>& result) {
  fmt::print(stream, "size                {} x {}, {}\n", a.rows, a.cols, is_complex<T> ? "complex" : "real");
  if (const std::vector<double>& s = result.values; !s.empty()) {
    const double noise =
        static_cast<double>(std::max(a.rows, a.cols)) * std::numeric_limits<double>::epsilon() * s.front();
    const auto rank = std::count_if(s.begin(), s.end(), [&](double value) { return value > noise; });
    fmt::print(stream, "singular values     {}, from {:.10g} to {:.10g}\n", s.size(), s.front(), s.back());
    fmt::print(stream, "rank                {}\n", rank);
    if (rank == std::ssize(s)) fmt::print(stream, "condition           {:.2e}\n", s.front() / s.back());
  }
  fmt::print(stream, "time                {:.3g} s\n", result.seconds);
  print_error(stream, "residual", result.residual);
  print_error(stream, "orthogonality of U", result.u_orthogonality);
  print_error(stream, "orthogonality of V", result.v_orthogonality);
}

template <Scalar T>
Exit decompose_file(const Files& files) {
  Decomposition<T> result = decompose(read_matrix<T>(*files.a, "Reading A"), files.need_vectors());

  std::FILE* const report = files.results.report_stream();
  print_report(report, files.a->header(), result);
  flush_standard_output();
  if (!result.failure.empty()) {
    fmt::print(stderr, "tegula: {}: {}\n", files.a->file().name(), result.failure);
    return Exit::numerical_failure;
  }
  if (files.values == nullptr) print_values(report, "S", result.values);
  flush_standard_output();
  const MatrixView<double> s(result.values.data(), std::ssize(result.values), 1);
  files.results.write({{files.values, "S", s, true},
                       {files.left, "U", result.u.view()},
                       {files.right, "V", result.v.view()}});
  return Exit::success;
}

Exit run_svd(const Request& request) {
  Files files;
  files.a = open_matrix(request.a, request.tables);
  const Header a = files.a->header();
  if (a.rows == 0 || a.cols == 0) {
    throw BadInput("{} is {} x {}: it has no singular values", request.a, a.rows, a.cols);
  }
  files.values = files.results.add("-o", request.values);
  files.left = files.results.add("--left", request.left);
  files.right = files.results.add("--right", request.right);

  const bool on_gpu = start_if_wanted(std::max(a.rows, a.cols)) && !machine().cuda_devices().empty();
  require_memory(svd_bytes(a.rows, a.cols, a.complex, files.need_vectors(), on_gpu),
                 fmt::format("{}: the decomposition of a {} x {} matrix", request.a, a.rows, a.cols));
  return a.complex ? decompose_file<Complex>(files) : decompose_file<double>(files);
}

}  // namespace

Command add_svd(CLI::App& app) {
  const auto request = std::make_shared<Request>();
  CLI::App* parser = app.add_subcommand("svd", "Find singular values and vectors: A = U diag(S) V^H");
  add_file(*parser, "A", request->a, "A matrix of any shape")->required();
  add_file(*parser, "-o", request->values, "Where to write the singular values");
  add_file(*parser, "--left", request->left, "Where to write U, with a column for each singular value");
  add_file(*parser, "--right", request->right, "Where to write V, not V^H, with a column for each value");
  add_file_flags(*parser, request->tables);
  return {parser, [request] { return run_svd(*request); }};
}

}  // namespace tegula::cli
