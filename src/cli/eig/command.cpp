// tegula eig
#include "src/cli/command.hpp"

#include <array>
#include <cstdio>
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

void require_sizes(const MatrixReader& a_file, const MatrixReader* b_file) {
  const Header a = a_file.header();
  const std::string& name = a_file.file().name();
  if (a.rows != a.cols) throw BadInput("{} is {} x {}, but A must be square", name, a.rows, a.cols);
  if (a.rows == 0) throw BadInput("{} is 0 x 0: it has no eigenvalues", name);
  if (b_file == nullptr) return;
  if (b_file->file().name() == name && b_file->file().is_one_of_several()) {
    throw BadInput("A and B are both {}; name B's member of the archive after a colon", name);
  }
  if (const Header b = b_file->header(); b.rows != a.rows || b.cols != a.cols) {
    throw BadInput("the sizes do not match: {} is {} x {}, but {} is {} x {}", name, a.rows, a.cols,
                   b_file->file().name(), b.rows, b.cols);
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
Exit solve_files(MatrixReader& a_file, MatrixReader* b_file, const Request& request) {
  const Index n = a_file.header().rows;
  ResultFiles results;
  OutputFile* const values = results.add("-o", request.values);
  OutputFile* const vectors = results.add("--vectors", request.vectors);
  const EigenJob job{static_cast<Pencil>(request.type), request.options, vectors != nullptr};
  const bool on_gpu = start_if_wanted(n) && !machine().cuda_devices().empty();
  require_memory(eigen_bytes(n, is_complex<T>, b_file != nullptr, job, on_gpu),
                 fmt::format("{}: a {} x {} eigenproblem", request.a, n, n));

  Matrix<T> a = load_hermitian<T>(a_file, "Reading A");
  std::optional<Matrix<T>> b;
  if (b_file != nullptr) b = load_hermitian<T>(*b_file, "Reading B");
  Eigenpairs<T> result = find_eigenpairs(std::move(a), std::move(b), job);

  constexpr std::array problems = {"A x = lambda x", "A x = lambda B x", "A B x = lambda x",
                                   "B A x = lambda x"};
  print_report(results.report_stream(), problems[b_file != nullptr ? request.type : 0], n, result);
  flush_standard_output();
  warn_if_singular("B", result.b_rcond, "the results");
  if (!result.failure.empty()) {
    const auto* culprit = result.status.outcome() == Outcome::b_not_positive_definite ? b_file : &a_file;
    fmt::print(stderr, "tegula: {}: {}\n", culprit->file().name(), result.failure);
    return Exit::numerical_failure;
  }
  if (values == nullptr) print_values(results.report_stream(), "W", result.values);
  flush_standard_output();
  const Index count = std::ssize(result.values);
  results.write({{values, "W", MatrixView<double>(result.values.data(), count, 1), true},
                 {vectors, "V", result.vectors.view().block(0, 0, n, job.vectors ? count : 0)}});
  return Exit::success;
}

Exit run_eig(const Request& request) {
  const auto a = open_matrix(request.a, request.tables);
  const auto b = request.b ? open_matrix(*request.b, request.tables, "_B") : nullptr;
  require_sizes(*a, b.get());
  require_index_within(request.options, a->header().rows);
  const bool complex = a->header().complex || (b && b->header().complex);
  return complex ? solve_files<Complex>(*a, b.get(), request) : solve_files<double>(*a, b.get(), request);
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
