#include "tegula/qr.hpp"

#include <cmath>
#include <limits>

#include "src/algorithms/qr.hpp"
#include "src/drivers/call.hpp"

namespace tegula {
namespace drivers {
namespace {

/// How many of A's reflectors are applied together to so many columns. Forming a block costs as much as
/// applying it to half as many columns as it has.
template <Scalar T>
Index reflector_block(const Call& call, Block<T> a, Index columns) {
  const Index enough = std::max<Index>(columns / 2, call.gpus() > 0 ? 512 : 64);
  Index block = a.step();
  while (block > enough && block % 2 == 0) block /= 2;
  return block;
}

template <Scalar T, class A, class Tau>
void geqrf(A& given, Tau& tau) try {
  Call call(precision<T>, "geqrf");
  const Block<T> a = call.output("a", given);
  const Block<T> taus = call.output("tau", tau, std::min(a.rows(), a.cols()));
  algorithms::geqrf(call.begin(a, Shape::columns), a, taus);
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A, class Tau, class C>
void unmqr(Side side, Op op, const A& given, const Tau& tau, C& c) try {
  Call call(precision<T>, "unmqr");
  call.require_legal("side", side);
  call.require_legal("op", op);
  const Block<T> factored = call.input("a", given);
  const Index m = factored.rows();
  const Block<T> a = factored({0, m}, {0, std::min(m, factored.cols())});
  const Block<T> taus = call.input("tau", tau, a.cols());
  const Block<T> target = call.output("c", c);
  const bool is_left = side == Side::left;
  call.require_size("c", target, is_left ? m : target.rows(), is_left ? target.cols() : m);

  const auto [strips, is_adjoint] = as_left_product(side, op, target);
  Graph& graph = call.begin(a.cols() > strips.cols() ? a : strips, Shape::columns);
  call.cut_in_columns(a);
  call.cut_in_columns(strips);
  for (const Range slab : strips.slabs(Part::all)) {
    algorithms::apply_reflectors(graph, reflector_block(call, a, slab.size()), Uplo::lower, is_adjoint, a,
                                 taus, strips({0, m}, slab));
  }
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A, class Tau>
void ungqr(Index k, A& given, const Tau& tau) try {
  Call call(precision<T>, "ungqr");
  const Block<T> a = call.output("a", given);
  if (a.cols() > a.rows()) call.refuse("a", "is ", a.rows(), " x ", a.cols(), ", but must not be wide");
  if (k < 0 || k > a.cols()) call.refuse("k", "is ", k, ", but must be from 0 to ", a.cols());
  const Block<T> taus = call.input("tau", tau, k);
  algorithms::ungqr(call.begin(a, Shape::columns), a, taus);
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

/// A block of reflectors errs by ε ‖B‖ in each entry of Qᴴ B, and a single one only by ε times what is left
/// of B. That is worth a digit in a close fit, and on cores it costs a small one nothing.
template <Scalar T>
Index reflector_block_for_fit(const Call& call, Block<T> a, Index columns) {
  const bool is_small_fit = call.gpus() == 0 && a.cols() <= 32 && columns <= 4;
  return is_small_fit ? 1 : reflector_block(call, a, columns);
}

/// Whether one task may have all of a tall A: on the cores, or on the only GPU if each lane has room for it.
template <Scalar T>
bool fits_one_task(Call& call, Block<T> tall) {
  if (call.gpus() != 1 || !call.has_cuda()) return call.gpus() == 0;
  constexpr Index most_lanes = 8;
  const Index bytes = most_lanes * (call.copied_bytes() + tall.cols() * tall.cols() * Index{sizeof(T)});
  return bytes <= matrix::gpu_room(bytes, call.graph().rules().deterministic);
}

/// What rounding may leave of a zero singular value. Sums of m equal terms, as of a constant column, err by
/// up to m ε / 4, and of that error the share counts that lies outside the span of the other n - 1 columns.
/// For many rows that is so much that it can only raise a suspicion. The n updates of each entry err by √n ε.
template <Scalar T>
algorithms::RankTest default_rank_test(Call& call, Block<T> tall) {
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  const auto m = static_cast<double>(tall.rows());
  const auto n = static_cast<double>(tall.cols());
  const double of_sums = (4 + std::sqrt(m * (m - n + 1)) / 4) * epsilon;
  // Following up a suspicion takes a copy of n rows. Double precision has the digits to do without it where
  // that is most of A.
  const double least_surplus = std::same_as<Real<T>, float> ? 64 : std::max(n, 64.0);
  if (m - n < least_surplus) return {of_sums};
  return {(4 + std::sqrt(n)) * epsilon, std::min(of_sums, 0.01), fits_one_task(call, tall)};
}

template <Scalar T, class A>
Pending<Status> gels(Op op, A& given, A& b, const GelsOptions& options) try {
  Call call(precision<T>, "gels");
  call.require_legal("op", op);
  const Block<T> a = call.output("a", given);
  const bool is_wide = a.cols() > a.rows();
  const Block<T> tall = is_wide ? adjoint(a) : a;
  // The conjugate of Aᵀ X = B is a system with Aᴴ.
  const Block<T> both = call.output("b", b).turned({.conjugated = op == Op::transpose});
  if (both.rows() != tall.rows()) {
    call.refuse("b", "has ", both.rows(), " rows, but must have ", tall.rows(),
                " to hold both B and X for A of ", a.rows(), " x ", a.cols());
  }
  const double tolerance = options.tolerance.value_or(0);
  if (std::isnan(tolerance) || tolerance < 0 || tolerance >= 1)
    call.refuse("tolerance", "is ", tolerance, ", but must be at least 0 and less than 1");

  using algorithms::Least;
  const Least least = (op == Op::none) == is_wide ? Least::norm : Least::residual;
  Graph& graph = call.begin(tall, Shape::columns);
  call.cut_in_columns(both);
  const algorithms::RankTest test =
      options.tolerance ? algorithms::RankTest{tolerance} : default_rank_test(call, tall);
  const Block<T> x = algorithms::workspace<T>(graph, both.rows(), both.cols(), call.strip_width(both));
  algorithms::gels(graph, least, test, reflector_block_for_fit(call, tall, x.cols()), tall,
                   least == Least::norm ? both(tall.all_cols()) : both, x, call.info());
  algorithms::copy_unless_set(graph, call.info(), x, both);
  return call.end(Outcome::rank_deficient);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace
}  // namespace drivers

#pragma GCC visibility push(default)

template <Scalar T>
void geqrf(MatrixView<T> a, std::span<Value<T>> tau) {
  drivers::geqrf<T>(a, tau);
}
template <Scalar T>
void geqrf(TileMatrix<T>& a, TileMatrix<T>& tau) {
  drivers::geqrf<T>(a, tau);
}

template <Scalar T>
void unmqr(Side side, Op op, Input<T> a, std::span<const Value<T>> tau, MatrixView<T> c) {
  drivers::unmqr<T>(side, op, a, tau, c);
}
template <Scalar T>
void unmqr(Side side, Op op, const TileMatrix<T>& a, const TileMatrix<T>& tau, TileMatrix<T>& c) {
  drivers::unmqr<T>(side, op, a, tau, c);
}

template <Scalar T>
void ungqr(Index k, MatrixView<T> a, std::span<const Value<T>> tau) {
  drivers::ungqr<T>(k, a, tau);
}
template <Scalar T>
void ungqr(Index k, TileMatrix<T>& a, const TileMatrix<T>& tau) {
  drivers::ungqr<T>(k, a, tau);
}

template <Scalar T>
Status gels(Op op, MatrixView<T> a, MatrixView<T> b, const GelsOptions& options) {
  return drivers::gels<T>(op, a, b, options).get();
}
template <Scalar T>
Pending<Status> gels(Op op, TileMatrix<T>& a, TileMatrix<T>& b, const GelsOptions& options) {
  return drivers::gels<T>(op, a, b, options);
}

#define INSTANTIATE(T)                                                                       \
  template void geqrf(MatrixView<T>, std::span<T>);                                          \
  template void geqrf(TileMatrix<T>&, TileMatrix<T>&);                                       \
  template void unmqr(Side, Op, Input<T>, std::span<const T>, MatrixView<T>);                \
  template void unmqr(Side, Op, const TileMatrix<T>&, const TileMatrix<T>&, TileMatrix<T>&); \
  template void ungqr(Index, MatrixView<T>, std::span<const T>);                             \
  template void ungqr(Index, TileMatrix<T>&, const TileMatrix<T>&);                          \
  template Status gels(Op, MatrixView<T>, MatrixView<T>, const GelsOptions&);                \
  template Pending<Status> gels(Op, TileMatrix<T>&, TileMatrix<T>&, const GelsOptions&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
