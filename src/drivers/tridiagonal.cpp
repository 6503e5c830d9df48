#include "tegula/tridiagonal.hpp"

#include "src/drivers/reduction.hpp"

namespace tegula {
namespace drivers {
namespace {

Index one_less(Index n) { return std::max<Index>(n - 1, 0); }

template <Scalar T>
Block<T> checked(const Call& call, Uplo uplo, Block<T> a) {
  call.require_legal("uplo", uplo);
  call.require_square("a", a);
  return a;
}

template <Scalar T, class A, class Reals, class Tau>
Pending<Status> hetrd(Uplo uplo, A& given, Reals& d, Reals& e, Tau& tau) try {
  Call call(precision<T>, "hetrd");
  const Block<T> a = checked(call, uplo, call.output("a", given));
  const Index n = a.rows();
  const Block<Real<T>> diagonal = call.output("d", d, n);
  const Block<Real<T>> off_diagonal = call.output("e", e, one_less(n));
  const Block<T> taus = call.output("tau", tau, one_less(n));
  Graph& graph = call.begin(a);
  const Reduction<T> work(call, choose_tiles<T>(call, {.n = n, .spreading = matrix::Spreading::if_it_must}),
                          n, 1);

  // LAPACK reduces an upper triangle from its last column: that is the lower one, upside down.
  const bool reversed = uplo == Uplo::upper;
  graph.begin_stage("prepare");
  algorithms::find_exponent(graph, hermitian, as_lower(uplo, a), work.exponent, call.info());
  algorithms::convert(graph, {hermitian, reversed}, work.exponent, a, work.a);
  work.run(call, true);

  graph.begin_stage("finish");
  const Mask triangle{.part = part_of(uplo), .real_diagonal = true};
  const Mask beyond_t{.part = part_of(uplo), .strict = true, .shift = reversed ? 1 : -1};
  algorithms::convert(graph, {triangle, reversed, 1}, work.exponent, work.a, a);
  algorithms::convert(graph, {beyond_t, reversed}, work.exponent, work.a, a);
  algorithms::convert(graph, {.reversed = reversed}, work.exponent, work.tau(taus.all_rows()), taus);
  give(call, work.exponent, work.t({0, n}, {0, 1}), diagonal, reversed);
  give(call, work.exponent, work.t(off_diagonal.all_rows(), {1, 2}), off_diagonal, reversed);
  return call.end(Outcome::not_finite);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

/// With `q` and `tau`, or with neither.
template <Scalar T, class A, class Reals, class Q = std::nullptr_t, class Tau = std::nullptr_t>
Pending<Status> hetrd_2stage(Uplo uplo, const A& given, Reals& d, Reals& e, Q* q = nullptr,
                             Tau* tau = nullptr) try {
  constexpr bool keeps_q = !std::same_as<Q, std::nullptr_t>;
  Call call(precision<T>, "hetrd_2stage");
  const auto [a, reflectors] = [&] {
    if constexpr (keeps_q) {
      return take_both<T>(call, given, "q", *q);
    } else {
      const Block<T> input = call.input("a", given);
      return std::pair{input, input};
    }
  }();
  const Index n = checked(call, uplo, a).rows();
  call.require_size("q", reflectors, n, n);
  const Block<Real<T>> diagonal = call.output("d", d, n);
  const Block<Real<T>> off_diagonal = call.output("e", e, one_less(n));
  std::optional<Block<T>> taus;
  if constexpr (keeps_q) taus = call.output("tau", *tau, one_less(n));
  Graph& graph = call.begin(a);
  const Reduction<T> work(call, choose_tiles<T>(call, {n}), n, kernels::band_width<T>);

  graph.begin_stage("prepare");
  algorithms::copy(graph, hermitian, as_lower(uplo, a), work.a);
  work.run(call, keeps_q);

  graph.begin_stage("finish");
  give(call, work.exponent, work.t({0, n}, {0, 1}), diagonal);
  give(call, work.exponent, work.t(off_diagonal.all_rows(), {1, 2}), off_diagonal);
  if (taus) {
    // The band between the two sets of reflectors is still scaled, and of no use.
    algorithms::fill(graph, {Part::lower}, 0, 0, reflectors);
    algorithms::copy(graph, {.part = Part::upper, .strict = true}, work.a, reflectors);
    algorithms::copy(graph, {.part = Part::lower, .strict = true, .shift = -work.width}, work.a, reflectors);
    algorithms::copy(graph, {}, work.tau(taus->all_rows()), *taus);
  }
  return call.end(Outcome::not_finite);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A, class Tau, class C>
void unmtr(Index width, Side side, Uplo uplo, Op op, const A& given, const Tau& tau, C& c) try {
  Call call(precision<T>, width == 1 ? "unmtr" : "unmtr_2stage");
  const char* const name = width == 1 ? "a" : "q";
  call.require_legal("side", side);
  call.require_legal("uplo", uplo);
  call.require_legal("op", op);
  const Block<T> a = call.input(name, given);
  call.require_square(name, a);
  const Index n = a.rows();
  const Block<T> taus = call.input("tau", tau, one_less(n));
  const Block<T> target = call.output("c", c);
  const bool is_left = side == Side::left;
  call.require_size("c", target, is_left ? n : target.rows(), is_left ? target.cols() : n);

  const auto [strips, is_adjoint] = as_left_product(side, op, target);
  Graph& graph = call.begin(a, Shape::columns);
  apply_q(graph, choose_tiles<T>(call, {n}, {strips}), uplo, width, is_adjoint, a, taus, strips);
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A, class Tau>
void ungtr(Uplo uplo, A& given, const Tau& tau) try {
  Call call(precision<T>, "ungtr");
  const Block<T> a = checked(call, uplo, call.output("a", given));
  const Index n = a.rows();
  const Block<T> taus = call.input("tau", tau, one_less(n));
  Graph& graph = call.begin(a);
  const matrix::EigenTiling tiling = choose_tiles<T>(call, {n}, {a});
  const Block<T> reflectors = call.workspace<T>(n, n, tiling.width);
  graph.begin_stage("prepare");
  algorithms::copy(graph, {part_of(uplo)}, a, reflectors);
  algorithms::fill(graph, {}, 0, 1, a);
  apply_q(graph, tiling, uplo, 1, false, reflectors, taus, a);
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace
}  // namespace drivers

#pragma GCC visibility push(default)

template <Scalar T>
Status hetrd(Uplo uplo, MatrixView<T> a, std::span<Real<T>> d, std::span<Real<T>> e,
             std::span<Value<T>> tau) {
  return drivers::hetrd<T>(uplo, a, d, e, tau).get();
}
template <Scalar T>
Pending<Status> hetrd(Uplo uplo, TileMatrix<T>& a, TileMatrix<Real<T>>& d, TileMatrix<Real<T>>& e,
                      TileMatrix<T>& tau) {
  return drivers::hetrd<T>(uplo, a, d, e, tau);
}

template <Scalar T>
void unmtr(Side side, Uplo uplo, Op op, Input<T> a, std::span<const Value<T>> tau, MatrixView<T> c) {
  drivers::unmtr<T>(1, side, uplo, op, a, tau, c);
}
template <Scalar T>
void unmtr(Side side, Uplo uplo, Op op, const TileMatrix<T>& a, const TileMatrix<T>& tau, TileMatrix<T>& c) {
  drivers::unmtr<T>(1, side, uplo, op, a, tau, c);
}

template <Scalar T>
void ungtr(Uplo uplo, MatrixView<T> a, std::span<const Value<T>> tau) {
  drivers::ungtr<T>(uplo, a, tau);
}
template <Scalar T>
void ungtr(Uplo uplo, TileMatrix<T>& a, const TileMatrix<T>& tau) {
  drivers::ungtr<T>(uplo, a, tau);
}

template <Scalar T>
Status hetrd_2stage(Uplo uplo, Input<T> a, std::span<Real<T>> d, std::span<Real<T>> e, MatrixView<T> q,
                    std::span<Value<T>> tau) {
  return drivers::hetrd_2stage<T>(uplo, a, d, e, &q, &tau).get();
}
template <Scalar T>
Pending<Status> hetrd_2stage(Uplo uplo, const TileMatrix<T>& a, TileMatrix<Real<T>>& d,
                             TileMatrix<Real<T>>& e, TileMatrix<T>& q, TileMatrix<T>& tau) {
  return drivers::hetrd_2stage<T>(uplo, a, d, e, &q, &tau);
}
template <Scalar T>
Status hetrd_2stage(Uplo uplo, MatrixView<const T> a, std::span<Real<T>> d, std::span<Real<T>> e) {
  return drivers::hetrd_2stage<T>(uplo, a, d, e).get();
}
template <Scalar T>
Pending<Status> hetrd_2stage(Uplo uplo, const TileMatrix<T>& a, TileMatrix<Real<T>>& d,
                             TileMatrix<Real<T>>& e) {
  return drivers::hetrd_2stage<T>(uplo, a, d, e);
}

template <Scalar T>
void unmtr_2stage(Side side, Op op, Input<T> q, std::span<const Value<T>> tau, MatrixView<T> c) {
  drivers::unmtr<T>(kernels::band_width<T>, side, Uplo::lower, op, q, tau, c);
}
template <Scalar T>
void unmtr_2stage(Side side, Op op, const TileMatrix<T>& q, const TileMatrix<T>& tau, TileMatrix<T>& c) {
  drivers::unmtr<T>(kernels::band_width<T>, side, Uplo::lower, op, q, tau, c);
}

template <class T>
using Reals = std::span<Real<T>>;
template <class T>
using TileReals = TileMatrix<Real<T>>;

#define INSTANTIATE(T)                                                                                \
  template Status hetrd(Uplo, MatrixView<T>, Reals<T>, Reals<T>, std::span<T>);                       \
  template Pending<Status> hetrd(Uplo, TileMatrix<T>&, TileReals<T>&, TileReals<T>&, TileMatrix<T>&); \
  template void unmtr(Side, Uplo, Op, Input<T>, std::span<const T>, MatrixView<T>);                   \
  template void unmtr(Side, Uplo, Op, const TileMatrix<T>&, const TileMatrix<T>&, TileMatrix<T>&);    \
  template void ungtr(Uplo, MatrixView<T>, std::span<const T>);                                       \
  template void ungtr(Uplo, TileMatrix<T>&, const TileMatrix<T>&);                                    \
  template Status hetrd_2stage(Uplo, Input<T>, Reals<T>, Reals<T>, MatrixView<T>, std::span<T>);      \
  template Pending<Status> hetrd_2stage(Uplo, const TileMatrix<T>&, TileReals<T>&, TileReals<T>&,     \
                                        TileMatrix<T>&, TileMatrix<T>&);                              \
  template Status hetrd_2stage(Uplo, MatrixView<const T>, Reals<T>, Reals<T>);                        \
  template Pending<Status> hetrd_2stage(Uplo, const TileMatrix<T>&, TileReals<T>&, TileReals<T>&);    \
  template void unmtr_2stage(Side, Op, Input<T>, std::span<const T>, MatrixView<T>);                  \
  template void unmtr_2stage(Side, Op, const TileMatrix<T>&, const TileMatrix<T>&, TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
