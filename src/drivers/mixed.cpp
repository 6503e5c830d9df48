// gesv_mixed and posv_mixed.
#include "src/algorithms/algorithms.hpp"
#include "src/drivers/iterative/mixed_solver.hpp"

namespace tegula {
namespace drivers {
namespace {

template <DoubleScalar T, class B, class X>
MixedStatus solve(Call& call, Block<T> a, std::optional<Block<Index>> pivots, const B& b, X& x) {
  const MixedProblem<T> problem{a, pivots, call.input("b", b), call.output("x", x)};
  call.require_size("b", problem.b, a.rows(), problem.b.cols());
  call.require_size("x", problem.x, a.rows(), problem.b.cols());
  call.begin(a, pivots ? Shape::columns : Shape::triangle);
  const MixedStatus attempt = solve_in_single(call, problem);

  Graph& graph = call.graph();
  const Block<Index> info = call.info();
  if (attempt.method() == MixedMethod::double_precision) {
    pivots ? algorithms::getrf(graph, a, *pivots, info) : algorithms::potrf(graph, a, info);
    graph.continue_only_if_zero(info.storage());
    algorithms::copy(graph, {}, problem.b, problem.x);
    pivots ? algorithms::getrs(graph, Op::none, a, *pivots, problem.x)
           : algorithms::potrs(graph, a, problem.x);
  }
  const Status status = call.end(pivots ? Outcome::singular : Outcome::not_positive_definite).get();
  return {status, attempt.method(), attempt.iterations()};
}

template <DoubleScalar T, class A, class Pivots, class B>
MixedStatus gesv_mixed(A& a, Pivots& pivots, const B& b, A& x) try {
  Call call(precision<T>, "gesv_mixed");
  const Block<T> matrix = call.output("a", a);
  call.require_square("a", matrix);
  return solve<T>(call, matrix, call.output("pivots", pivots, matrix.rows()), b, x);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <DoubleScalar T, class A, class B>
MixedStatus posv_mixed(Uplo uplo, A& a, const B& b, A& x) try {
  Call call(precision<T>, "posv_mixed");
  call.require_legal("uplo", uplo);
  const Block<T> matrix = call.output("a", a);
  call.require_square("a", matrix);
  return solve<T>(call, as_lower(uplo, matrix), {}, b, x);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace
}  // namespace drivers

#pragma GCC visibility push(default)

template <DoubleScalar T>
MixedStatus gesv_mixed(MatrixView<T> a, std::span<Index> pivots, Input<T> b, MatrixView<T> x) {
  return drivers::gesv_mixed<T>(a, pivots, b, x);
}
template <DoubleScalar T>
MixedStatus gesv_mixed(TileMatrix<T>& a, TilePivots& pivots, const TileMatrix<T>& b, TileMatrix<T>& x) {
  return drivers::gesv_mixed<T>(a, pivots, b, x);
}

template <DoubleScalar T>
MixedStatus posv_mixed(Uplo uplo, MatrixView<T> a, Input<T> b, MatrixView<T> x) {
  return drivers::posv_mixed<T>(uplo, a, b, x);
}
template <DoubleScalar T>
MixedStatus posv_mixed(Uplo uplo, TileMatrix<T>& a, const TileMatrix<T>& b, TileMatrix<T>& x) {
  return drivers::posv_mixed<T>(uplo, a, b, x);
}

#define INSTANTIATE(T)                                                                                \
  template MixedStatus gesv_mixed(MatrixView<T>, std::span<Index>, Input<T>, MatrixView<T>);          \
  template MixedStatus gesv_mixed(TileMatrix<T>&, TilePivots&, const TileMatrix<T>&, TileMatrix<T>&); \
  template MixedStatus posv_mixed(Uplo, MatrixView<T>, Input<T>, MatrixView<T>);                      \
  template MixedStatus posv_mixed(Uplo, TileMatrix<T>&, const TileMatrix<T>&, TileMatrix<T>&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

#pragma GCC visibility pop

}  // namespace tegula
