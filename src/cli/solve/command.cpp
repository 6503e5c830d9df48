// tegula solve
#include "src/cli/command.hpp"

#include <algorithm>
#include <cstdio>
#include <memory>

#include "src/cli/io/result_files.hpp"
#include "src/cli/solve/least_squares.hpp"
#include "src/cli/solve/solver.hpp"
#include "src/cli/support/error.hpp"
#include "src/cli/support/file_flags.hpp"
#include "src/cli/support/memory.hpp"
#include "src/cli/support/mixed_method.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {
namespace {

struct Request {
  std::string a;
  std::optional<std::string> b;
  std::optional<std::string> x;
  bool mixed = false;
  TableOptions tables;
};

void require_system(const MatrixReader& a_file, const MatrixReader* b_file, bool mixed) {
  const Header a = a_file.header();
  const std::string& name = a_file.file().name();
  if (a.rows == 0 || a.cols == 0) {
    throw BadInput("{} is {} x {}: there is nothing to solve", name, a.rows, a.cols);
  }
  if (mixed && a.rows != a.cols) {
    throw BadInput("--mixed needs a square A, but {} is {} x {}; leave it out to solve by QR", name, a.rows,
                   a.cols);
  }
  const Header b = b_file != nullptr ? b_file->header() : Header{a.rows, 1};
  if (b_file != nullptr && b.rows != a.rows) {
    throw BadInput("the sizes do not match: {} is {} x {}, but {} is {} x {}; B needs {} rows", name, a.rows,
                   a.cols, b_file->file().name(), b.rows, b.cols, a.rows);
  }
  if (b_file != nullptr && b.cols == 0) {
    throw BadInput("{} has no columns: there is nothing to solve", b_file->file().name());
  }
  const bool complex = a.complex || b.complex;
  require_memory(a.rows == a.cols ? solve_bytes(a.rows, b.cols, complex, mixed)
                                  : rectangular_bytes(a.rows, a.cols, b.cols, complex),
                 fmt::format("{}: solving a {} x {} system with {} right-hand side{}", name, a.rows, a.cols,
                             b.cols, b.cols == 1 ? "" : "s"));
}

template <Scalar T>
void print_report(std::FILE* stream, Header a, const Solution<T>& result) {
  const Index sides = result.x.cols();
  fmt::print(stream, "method              {}\n", result.method);
  if (result.refinement) {
    fmt::print(stream, "mixed method        {}\n", name_of(result.refinement->method()));
    fmt::print(stream, "iterations          {}\n", result.refinement->iterations());
  }
  fmt::print(stream, "size                {} x {}, {}, {} right-hand side{}\n", a.rows, a.cols,
             is_complex<T> ? "complex" : "real", sides, sides == 1 ? "" : "s");
  if (result.rank) fmt::print(stream, "rank                {}\n", *result.rank);
  fmt::print(stream, "time                {:.3g} s\n", result.seconds);
  if (result.backward_error && result.scaled_residual) {
    fmt::print(stream, "backward error      {:.2e}\n", *result.backward_error);
    fmt::print(stream, "scaled residual     {:.2g}\n", *result.scaled_residual);
  }
  if (result.residual_norm) fmt::print(stream, "residual norm       {:.10g}\n", *result.residual_norm);
  print_error(stream, "optimality", result.optimality);
  if (result.rcond) fmt::print(stream, "condition estimate  {:.2e}\n", 1 / *result.rcond);
}

template <Scalar T>
void print_preview(const Matrix<T>& x) {
  const Index rows = std::min<Index>(x.rows(), 8);
  const Index cols = std::min<Index>(x.cols(), is_complex<T> ? 2 : 4);
  if (rows == x.rows() && cols == x.cols()) {
    fmt::print("\nX (-o FILE saves every digit)\n");
  } else {
    fmt::print("\nX, the first {} x {} of {} x {} (-o FILE saves all of it)\n", rows, cols, x.rows(),
               x.cols());
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      if constexpr (is_complex<T>) {
        fmt::print("{:>36}", fmt::format("{:.10g}{:+.10g}i", x(i, j).real(), x(i, j).imag()));
      } else {
        fmt::print("{:>18.10g}", x(i, j));
      }
    }
    fmt::print("\n");
  }
}

template <Scalar T>
Exit solve_files(MatrixReader& a_file, MatrixReader* b_file, const Request& request) {
  ResultFiles results;
  OutputFile* const output = results.add("-o", request.x);
  start_if_wanted(std::max(a_file.header().rows, a_file.header().cols));

  Matrix<T> a = read_matrix<T>(a_file, "Reading A");
  std::optional<Matrix<T>> b;
  if (b_file != nullptr) b = read_matrix<T>(*b_file, "Reading B");
  const bool square = a.rows() == a.cols();
  const Index full_rank = std::min(a.rows(), a.cols());
  Solution<T> result = square ? solve(std::move(a), std::move(b), request.mixed)
                              : solve_rectangular(std::move(a), std::move(b));

  print_report(results.report_stream(), a_file.header(), result);
  flush_standard_output();
  if (result.rank && *result.rank < full_rank) {
    fmt::print(
        stderr, "tegula: warning: the matrix has the rank {}, not {}; X is {}\n", *result.rank, full_rank,
        result.has_least_norm
            ? "the solution of least norm"
            : "one of many solutions, since the columns' lengths differ too much to find that of least norm");
  }
  warn_if_singular("the matrix", result.rcond, "X");
  if (!result.failure.empty()) {
    fmt::print(stderr, "tegula: {}: {}\n", a_file.file().name(), result.failure);
    return Exit::numerical_failure;
  }
  if (output == nullptr) print_preview(result.x);
  results.write({{output, "X", result.x.view(), b_file == nullptr || b_file->header().vector}});
  return Exit::success;
}

Exit run_solve(const Request& request) {
  const auto a = open_matrix(request.a, request.tables);
  const auto b = request.b ? open_matrix(*request.b, request.tables, "_b") : nullptr;
  if (b) {
    b->expect_column(a->header().rows);
  } else if (const auto sides = a->file().companion("_b")) {
    fmt::print(stderr,
               "tegula: note: B is A times ones; for the archive's own right-hand sides, give '{}' as B\n",
               *sides);
  }
  require_system(*a, b.get(), request.mixed);
  const bool complex = a->header().complex || (b && b->header().complex);
  return complex ? solve_files<Complex>(*a, b.get(), request) : solve_files<double>(*a, b.get(), request);
}

}  // namespace

Command add_solve(CLI::App& app) {
  const auto request = std::make_shared<Request>();
  CLI::App* parser =
      app.add_subcommand("solve", "Solve A X = B by Cholesky, LU or least squares, as A demands");
  add_file(*parser, "A", request->a, "A matrix of any shape")->required();
  add_file(*parser, "B", request->b, "The right-hand sides; by default, A times ones");
  add_file(*parser, "-o", request->x, "Where to write X");
  parser->add_flag("--mixed", request->mixed, "Factor a square A in single precision, and refine to double");
  add_file_flags(*parser, request->tables);
  return {parser, [request] { return run_solve(*request); }};
}

}  // namespace tegula::cli
