#include "tegula/cholesky.hpp"

#include "src/algorithms/algorithms.hpp"
#include "src/drivers/call.hpp"
#include "src/drivers/iterative/condition.hpp"

namespace tegula {
namespace drivers {
namespace {

template <Scalar T>
Block<T> checked_lower(const Call& call, Uplo uplo, Block<T> a) {
  call.require_legal("uplo", uplo);
  call.require_square("a", a);
  return as_lower(uplo, a);
}

template <Scalar T, class A>
Pending<Status> potrf(Uplo uplo, A& a) try {
  Call call(precision<T>, "potrf");
  const Block<T> l = checked_lower(call, uplo, call.output("a", a));
  Graph& graph = call.begin(l, Shape::triangle);
  algorithms::potrf(graph, l, call.info());
  return call.end(Outcome::not_positive_definite);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A, class B>
void potrs(Uplo uplo, const A& a, B& b) try {
  Call call(precision<T>, "potrs");
  const Block<T> l = checked_lower(call, uplo, call.input("a", a));
  const Block<T> x = call.output("b", b);
  call.require_size("b", x, l.rows(), x.cols());
  algorithms::potrs(call.begin(l), l, x);
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A>
Pending<Status> posv(Uplo uplo, A& a, A& b) try {
  Call call(precision<T>, "posv");
  const Block<T> l = checked_lower(call, uplo, call.output("a", a));
  const Block<T> x = call.output("b", b);
  call.require_size("b", x, l.rows(), x.cols());
  Graph& graph = call.begin(l, Shape::triangle);
  algorithms::potrf(graph, l, call.info());
  graph.continue_only_if_zero(call.info().storage());
  algorithms::potrs(graph, l, x);
  return call.end(Outcome::not_positive_definite);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A>
Pending<Status> potri(Uplo uplo, A& a) try {
  Call call(precision<T>, "potri");
  const Block<T> l = checked_lower(call, uplo, call.output("a", a));
  Graph& graph = call.begin(l);
  algorithms::check_diagonal(graph, l, call.info());
  graph.continue_only_if_zero(call.info().storage());
  algorithms::trtri(graph, l);
  algorithms::lauum(graph, l);
  return call.end(Outcome::singular);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A>
Real<T> pocon(Uplo uplo, const A& a, Real<T> a_norm) try {
  Call call(precision<T>, "pocon");
  const Block<T> l = checked_lower(call, uplo, call.input("a", a));
  return reciprocal_condition<T>(
      call, l, a_norm, [&](Graph& graph, Op /*op*/, Block<T> x) { algorithms::potrs(graph, l, x); });
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace
}  // namespace drivers

#pragma GCC visibility push(default)

template <Scalar T>
Status potrf(Uplo uplo, MatrixView<T> a) {
  return drivers::potrf<T>(uplo, a).get();
}
template <Scalar T>
Pending<Status> potrf(Uplo uplo, TileMatrix<T>& a) {
  return drivers::potrf<T>(uplo, a);
}

template <Scalar T>
void potrs(Uplo uplo, Input<T> a, MatrixView<T> b) {
  drivers::potrs<T>(uplo, a, b);
}
template <Scalar T>
void potrs(Uplo uplo, const TileMatrix<T>& a, TileMatrix<T>& b) {
  drivers::potrs<T>(uplo, a, b);
}

template <Scalar T>
Status posv(Uplo uplo, MatrixView<T> a, MatrixView<T> b) {
  return drivers::posv<T>(uplo, a, b).get();
}
template <Scalar T>
Pending<Status> posv(Uplo uplo, TileMatrix<T>& a, TileMatrix<T>& b) {
  return drivers::posv<T>(uplo, a, b);
}

template <Scalar T>
Status potri(Uplo uplo, MatrixView<T> a) {
  return drivers::potri<T>(uplo, a).get();
}
template <Scalar T>
Pending<Status> potri(Uplo uplo, TileMatrix<T>& a) {
  return drivers::potri<T>(uplo, a);
}

template <Scalar T>
Real<T> pocon(Uplo uplo, MatrixView<const T> a, Real<T> a_norm) {
  return drivers::pocon<T>(uplo, a, a_norm);
}
template <Scalar T>
Real<T> pocon(Uplo uplo, const TileMatrix<T>& a, Real<T> a_norm) {
  return drivers::pocon<T>(uplo, a, a_norm);
}

#define INSTANTIATE(T)                                                 \
  template Status potrf(Uplo, MatrixView<T>);                          \
  template Pending<Status> potrf(Uplo, TileMatrix<T>&);                \
  template void potrs(Uplo, Input<T>, MatrixView<T>);                  \
  template void potrs(Uplo, const TileMatrix<T>&, TileMatrix<T>&);     \
  template Status posv(Uplo, MatrixView<T>, MatrixView<T>);            \
  template Pending<Status> posv(Uplo, TileMatrix<T>&, TileMatrix<T>&); \
  template Status potri(Uplo, MatrixView<T>);                          \
  template Pending<Status> potri(Uplo, TileMatrix<T>&);                \
  template Real<T> pocon(Uplo, MatrixView<const T>, Real<T>);          \
  template Real<T> pocon(Uplo, const TileMatrix<T>&, Real<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
