// tegula eig
#include "src/cli/command.hpp"

#include <array>
#include <cstdio>
#include <limits>
#include <memory>

#include "src/cli/eig/hermitian.hpp"
#include "src/cli/eig/solver.hpp"
#include "src/cli/io/result_files.hpp"
#include "src/cli/support/eigen_flags.hpp"
#include "src/cli/support/error.hpp"
#include "src/cli/support/file_flags.hpp"
#include "src/cli/support/memory.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {
namespace {

struct Request {
  std::string a;
  std::optional<std::string> b;
  std::optional<std::string> values;
  std::optional<std::string> vectors;
  int type = 1;
  EigenOptions options;
  TableOptions tables;
};

/// All but A may be absent.
struct Files {
  std::unique_ptr<MatrixReader> a;
  std::unique_ptr<MatrixReader> b;
  ResultFiles results;
  OutputFile* values = nullptr;
  OutputFile* vectors = nullptr;

  bool complex() const { return a->header().complex || (b && b->header().complex); }
};

void require_sizes(const Files& files) {
  const Header a = files.a->header();
  const std::string& name = files.a->file().name();
  if (a.rows != a.cols) throw BadInput("{} is {} x {}, but A must be square", name, a.rows, a.cols);
  if (a.rows == 0) throw BadInput("{} is 0 x 0: it has no eigenvalues", name);
  if (files.b && files.b->file().name() == name && files.b->file().is_one_of_several()) {
    throw BadInput("A and B are both {}; name B's member of the archive after a colon", name);
  }
  const Header b = files.b ? files.b->header() : a;
  if (b.rows != a.rows || b.cols != a.cols) {
    throw BadInput("the sizes do not match: {} is {} x {}, but {} is {} x {}", name, a.rows, a.cols,
                   files.b->file().name(), b.rows, b.cols);
  }
}

template <Scalar T>
Matrix<T> load_hermitian(MatrixReader& reader, const char* label) {
  Matrix<T> matrix = read_matrix<T>(reader, label);
  make_hermitian(matrix.view(), reader.header().single ? roundoff<float> : roundoff<double>,
                 reader.file().name());
  return matrix;
}

template <Scalar T>
void print_report(std::FILE* stream, const char* problem, Index n, const Eigenpairs<T>& result) {
  fmt::print(stream, "problem             {}\n", problem);
  fmt::print(stream, "size                {} x {}, {}\n", n, n, is_complex<T> ? "complex" : "real");
  if (!result.values.empty()) {
    fmt::print(stream, "eigenvalues         {}, from {:.10g} to {:.10g}\n", result.values.size(),
               result.values.front(), result.values.back());
  } else if (result.status.ok()) {
    fmt::print(stream, "eigenvalues         none in the range\n");
  }
  fmt::print(stream, "time                {:.3g} s\n", result.seconds);
  print_error(stream, "residual", result.residual);
  print_error(stream, "orthogonality", result.orthogonality);
  if (result.b_rcond) fmt::print(stream, "condition of B      {:.2e}\n", 1 / *result.b_rcond);
}

template <Scalar T>
Exit solve_files(const Files& files, const EigenJob& job) {
  Matrix<T> a = load_hermitian<T>(*files.a, "Reading A");
  std::optional<Matrix<T>> b;
  if (files.b) b = load_hermitian<T>(*files.b, "Reading B");
  Eigenpairs<T> result = find_eigenpairs(std::move(a), std::move(b), job);

  constexpr std::array problems = {"A x = lambda x", "A x = lambda B x", "A B x = lambda x",
                                   "B A x = lambda x"};
  std::FILE* const report = files.results.report_stream();
  print_report(report, problems[files.b ? static_cast<int>(job.pencil) : 0], files.a->header().rows, result);
  flush_standard_output();
  if (result.b_rcond && !(*result.b_rcond >= std::numeric_limits<double>::epsilon())) {
    fmt::print(stderr,
               "tegula: warning: B is singular to working precision (rcond = {:.2e}); "
               "the results may have no correct digit\n",
               *result.b_rcond);
  }
  if (!result.failure.empty()) {
    const auto& culprit = result.status.outcome() == Outcome::b_not_positive_definite ? files.b : files.a;
    fmt::print(stderr, "tegula: {}: {}\n", culprit->file().name(), result.failure);
    return Exit::numerical_failure;
  }
  if (files.values == nullptr) print_values(report, "W", result.values);
  flush_standard_output();
  const Index count = std::ssize(result.values);
  files.results.write({{files.values, "W", MatrixView<double>(result.values.data(), count, 1), true},
                       {files.vectors, "V",
                        result.vectors.view().block(0, 0, result.vectors.rows(), job.vectors ? count : 0)}});
  return Exit::success;
}

Exit run_eig(const Request& request) {
  Files files;
  files.a = open_matrix(request.a, request.tables);
  if (request.b) files.b = open_matrix(*request.b, request.tables, "_B");
  require_sizes(files);
  const Index n = files.a->header().rows;
  require_index_within(request.options, n);
  files.values = files.results.add("-o", request.values);
  files.vectors = files.results.add("--vectors", request.vectors);

  const EigenJob job{static_cast<Pencil>(request.type), request.options, request.vectors.has_value()};
  const bool on_gpu = start_if_wanted(n) && !machine().cuda_devices().empty();
  require_memory(eigen_bytes(n, files.complex(), files.b != nullptr, job, on_gpu),
                 fmt::format("{}: a {} x {} eigenproblem", request.a, n, n));
  return files.complex() ? solve_files<Complex>(files, job) : solve_files<double>(files, job);
}

}  // namespace

Command add_eig(CLI::App& app) {
  const auto request = std::make_shared<Request>();
  CLI::App* parser =
      app.add_subcommand("eig", "Find eigenvalues and eigenvectors of a Hermitian matrix or pair");
  add_file(*parser, "A", request->a, "A symmetric or Hermitian matrix")->required();
  auto* b = add_file(*parser, "B", request->b, "The positive definite matrix of a generalized problem");
  add_file(*parser, "-o", request->values, "Where to write the eigenvalues");
  add_file(*parser, "--vectors", request->vectors,
           "Compute the eigenvectors too, and write them there as columns");
  auto* index = add_index_flag(*parser, request->options);
  add_range_flag(*parser, request->options)->excludes(index);
  add_stages_flag(*parser, request->options);
  parser->add_option("--type", request->type, "1: A x = lambda B x, 2: A B x = lambda x, 3: B A x = lambda x")
      ->type_name("N")
      ->transform(whole_number(1, 3))
      ->capture_default_str()
      ->needs(b);
  add_file_flags(*parser, request->tables);
  return {parser, [request] { return run_eig(*request); }};
}

}  // namespace tegula::cli
