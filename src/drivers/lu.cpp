#include "tegula/lu.hpp"

#include "src/algorithms/algorithms.hpp"
#include "src/drivers/call.hpp"
#include "src/drivers/iterative/condition.hpp"
#include "src/drivers/pivots.hpp"

namespace tegula {
namespace drivers {
namespace {

template <Scalar T, class A, class Pivots>
Pending<Status> getrf(A& a, Pivots& pivots) try {
  Call call(precision<T>, "getrf");
  const Block<T> lu = call.output("a", a);
  const Block<Index> p = call.output("pivots", pivots, std::min(lu.rows(), lu.cols()));
  Graph& graph = call.begin(lu, Shape::columns);
  algorithms::getrf(graph, lu, p, call.info());
  return call.end(Outcome::singular);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A, class Pivots, class B>
void getrs(Op op, const A& a, const Pivots& pivots, B& b) try {
  Call call(precision<T>, "getrs");
  call.require_legal("op", op);
  const Block<T> lu = call.input("a", a);
  call.require_square("a", lu);
  const Block<Index> p = call.input("pivots", pivots, lu.rows());
  const Block<T> x = call.output("b", b);
  call.require_size("b", x, lu.rows(), x.cols());
  Graph& graph = call.begin(lu, Shape::swapped_squares);
  require_in_range(call, p);
  algorithms::getrs(graph, op, lu, p, x);
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A, class Pivots>
Pending<Status> gesv(A& a, Pivots& pivots, A& b) try {
  Call call(precision<T>, "gesv");
  const Block<T> lu = call.output("a", a);
  call.require_square("a", lu);
  const Block<Index> p = call.output("pivots", pivots, lu.rows());
  const Block<T> x = call.output("b", b);
  call.require_size("b", x, lu.rows(), x.cols());
  Graph& graph = call.begin(lu, Shape::columns);
  algorithms::getrf(graph, lu, p, call.info());
  graph.continue_only_if_zero(call.info().storage());
  algorithms::getrs(graph, Op::none, lu, p, x);
  return call.end(Outcome::singular);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A, class Pivots>
Pending<Status> getri(A& a, const Pivots& pivots) try {
  Call call(precision<T>, "getri");
  const Block<T> lu = call.output("a", a);
  call.require_square("a", lu);
  const Index n = lu.rows();
  const Block<Index> p = call.input("pivots", pivots, n);
  Graph& graph = call.begin(lu, Shape::swapped_squares);
  require_in_range(call, p);
  const Block<T> work(*call.temporary<T>(n, std::min(n, lu.step()), runtime::Storage::Keep::nothing));
  algorithms::check_diagonal(graph, lu, call.info());
  graph.continue_only_if_zero(call.info().storage());
  algorithms::getri(graph, lu, p, work);
  return call.end(Outcome::singular);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A>
Real<T> gecon(Norm kind, const A& a, Real<T> a_norm) try {
  Call call(precision<T>, "gecon");
  if (kind != Norm::one && kind != Norm::infinity) call.refuse("kind", "must be Norm::one or Norm::infinity");
  const Block<T> lu = call.input("a", a);
  call.require_square("a", lu);
  // The pivots change neither norm, and the infinity norm is the adjoint's 1-norm.
  return reciprocal_condition<T>(call, lu, a_norm, [&](Graph& graph, Op op, Block<T> x) {
    algorithms::solve_factors(graph, (op == Op::none) == (kind == Norm::one) ? Op::none : Op::adjoint, lu, x);
  });
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace
}  // namespace drivers

#pragma GCC visibility push(default)

template <Scalar T>
Status getrf(MatrixView<T> a, std::span<Index> pivots) {
  return drivers::getrf<T>(a, pivots).get();
}
template <Scalar T>
Pending<Status> getrf(TileMatrix<T>& a, TilePivots& pivots) {
  return drivers::getrf<T>(a, pivots);
}

template <Scalar T>
void getrs(Op op, Input<T> a, std::span<const Index> pivots, MatrixView<T> b) {
  drivers::getrs<T>(op, a, pivots, b);
}
template <Scalar T>
void getrs(Op op, const TileMatrix<T>& a, const TilePivots& pivots, TileMatrix<T>& b) {
  drivers::getrs<T>(op, a, pivots, b);
}

template <Scalar T>
Status gesv(MatrixView<T> a, std::span<Index> pivots, MatrixView<T> b) {
  return drivers::gesv<T>(a, pivots, b).get();
}
template <Scalar T>
Pending<Status> gesv(TileMatrix<T>& a, TilePivots& pivots, TileMatrix<T>& b) {
  return drivers::gesv<T>(a, pivots, b);
}

template <Scalar T>
Status getri(MatrixView<T> a, std::span<const Index> pivots) {
  return drivers::getri<T>(a, pivots).get();
}
template <Scalar T>
Pending<Status> getri(TileMatrix<T>& a, const TilePivots& pivots) {
  return drivers::getri<T>(a, pivots);
}

template <Scalar T>
Real<T> gecon(Norm kind, MatrixView<const T> a, Real<T> a_norm) {
  return drivers::gecon<T>(kind, a, a_norm);
}
template <Scalar T>
Real<T> gecon(Norm kind, const TileMatrix<T>& a, Real<T> a_norm) {
  return drivers::gecon<T>(kind, a, a_norm);
}

#define INSTANTIATE(T)                                                              \
  template Status getrf(MatrixView<T>, std::span<Index>);                           \
  template Pending<Status> getrf(TileMatrix<T>&, TilePivots&);                      \
  template void getrs(Op, Input<T>, std::span<const Index>, MatrixView<T>);         \
  template void getrs(Op, const TileMatrix<T>&, const TilePivots&, TileMatrix<T>&); \
  template Status gesv(MatrixView<T>, std::span<Index>, MatrixView<T>);             \
  template Pending<Status> gesv(TileMatrix<T>&, TilePivots&, TileMatrix<T>&);       \
  template Status getri(MatrixView<T>, std::span<const Index>);                     \
  template Pending<Status> getri(TileMatrix<T>&, const TilePivots&);                \
  template Real<T> gecon(Norm, MatrixView<const T>, Real<T>);                       \
  template Real<T> gecon(Norm, const TileMatrix<T>&, Real<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
