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
Exit decompose_file(MatrixReader& file, const Request& request) {
  const Header a = file.header();
  if (a.rows == 0 || a.cols == 0) {
    throw BadInput("{} is {} x {}: it has no singular values", request.a, a.rows, a.cols);
  }
  ResultFiles results;
  OutputFile* const values = results.add("-o", request.values);
  OutputFile* const left = results.add("--left", request.left);
  OutputFile* const right = results.add("--right", request.right);
  const bool vectors = request.left || request.right;  // Either side is checked by means of the other.
  const bool on_gpu = start_if_wanted(std::max(a.rows, a.cols)) && !machine().cuda_devices().empty();
  require_memory(svd_bytes(a.rows, a.cols, a.complex, vectors, on_gpu),
                 fmt::format("{}: the decomposition of a {} x {} matrix", request.a, a.rows, a.cols));

  Decomposition<T> result = decompose(read_matrix<T>(file, "Reading A"), vectors);

  print_report(results.report_stream(), a, result);
  flush_standard_output();
  if (!result.failure.empty()) {
    fmt::print(stderr, "tegula: {}: {}\n", file.file().name(), result.failure);
    return Exit::numerical_failure;
  }
  if (values == nullptr) print_values(results.report_stream(), "S", result.values);
  flush_standard_output();
  const MatrixView<double> s(result.values.data(), std::ssize(result.values), 1);
  results.write({{values, "S", s, true}, {left, "U", result.u.view()}, {right, "V", result.v.view()}});
  return Exit::success;
}

Exit run_svd(const Request& request) {
  const auto a = open_matrix(request.a, request.tables);
  return a->header().complex ? decompose_file<Complex>(*a, request) : decompose_file<double>(*a, request);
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
