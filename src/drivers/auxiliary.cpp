#include "tegula/auxiliary.hpp"

#include <algorithm>
#include <cmath>

#include "src/algorithms/algorithms.hpp"
#include "src/drivers/call.hpp"

namespace tegula {
namespace drivers {
namespace {

/// Copies between views of one layout, to or from a GPU, as one transfer: tasks would need a second copy.
bool transfer(matrix::Attachment& from, matrix::Attachment& to) {
  const runtime::Array& source = from.storage().array();
  const runtime::Array& target = to.storage().array();
  const std::optional<int> device = target.device ? target.device : source.device;
  if (!device || source.is_spread() || target.is_spread()) return false;
  from.await_caller();
  to.await_caller();
  runtime::cuda::copy_now(*device, source.bytes(), target.bytes());
  return true;
}

template <Scalar T, class In, class Out>
void copy(const In& a, Out& b, Part part) try {
  Call call(precision<T>, "copy");
  call.require_legal("part", part);
  const Block<T> from = call.input("a", a);
  const Block<T> to = call.output("b", b);
  call.require_size("b", to, from.rows(), from.cols());
  const bool same_bytes = part == Part::all && from.orientation() == to.orientation();
  if (std::same_as<Out, MatrixView<T>> && same_bytes && transfer(call.operand(0), call.operand(1))) return;
  algorithms::copy(call.begin(to), {part}, from, to);
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A>
void fill(T off_diagonal, T diagonal, A& a, Part part) try {
  Call call(precision<T>, "fill");
  call.require_legal("part", part);
  const Block<T> target = call.output("a", a);
  algorithms::fill(call.begin(target), {part}, off_diagonal, diagonal, target);
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

Measure measure_for(Norm kind) {
  if (kind == Norm::max) return Measure::max;
  return kind == Norm::frobenius ? Measure::euclidean : Measure::sum;
}

double norm_from_columns(Norm kind, std::span<const double> totals) {
  if (std::any_of(totals.begin(), totals.end(), [](double total) { return std::isnan(total); })) return NAN;
  const double largest = totals.empty() ? 0 : *std::max_element(totals.begin(), totals.end());
  if (kind != Norm::frobenius || largest == 0 || std::isinf(largest)) return largest;
  double squares = 0;
  for (const double total : totals) squares += (total / largest) * (total / largest);
  return largest * std::sqrt(squares);
}

/// The norm of the sum of parts that do not overlap.
template <Scalar T>
Pending<Real<T>> norm_of(Call& call, Norm kind, std::initializer_list<std::pair<Mask, Block<T>>> parts) {
  call.require_legal("kind", kind);
  const Orientation turn{.transposed = kind == Norm::infinity};
  const Block<T> first = parts.begin()->second;
  Graph& graph = call.begin(first);
  const Index count = first.turned(turn).rows() > 0 ? first.turned(turn).cols() : 0;
  const auto totals = call.temporary<double>(count, 1, runtime::Storage::Keep::result);
  for (const auto& [mask, a] : parts) {
    algorithms::measure_columns(graph, measure_for(kind), mask.turned(turn), a.turned(turn),
                                Block<double>(*totals));
  }
  return Pending<Real<T>>([kind, totals, batch = call.end()] {
    await(*batch);
    return static_cast<Real<T>>(norm_from_columns(kind, entries<double>(*totals)));
  });
}

template <Scalar T, class A>
Pending<Real<T>> norm(Norm kind, const A& a, Part part) try {
  Call call(precision<T>, "norm");
  call.require_legal("part", part);
  return norm_of<T>(call, kind, {{{part}, call.input("a", a)}});
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A>
Pending<Real<T>> hermitian_norm(Norm kind, Uplo uplo, const A& a) try {
  Call call(precision<T>, "hermitian_norm");
  call.require_legal("uplo", uplo);
  const Block<T> given = call.input("a", a);
  call.require_square("a", given);
  const Block<T> lower = as_lower(uplo, given);
  return norm_of<T>(call, kind,
                    {{{.part = Part::lower, .real_diagonal = true}, lower},
                     {{.part = Part::upper, .strict = true}, adjoint(lower)}});
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace
}  // namespace drivers

#pragma GCC visibility push(default)

template <Scalar T>
void copy(Input<T> a, MatrixView<T> b, Part part) {
  drivers::copy<T>(a, b, part);
}
template <Scalar T>
void copy(const TileMatrix<T>& a, TileMatrix<T>& b, Part part) {
  drivers::copy<T>(a, b, part);
}

template <Scalar T>
void fill(Value<T> off_diagonal, Value<T> diagonal, MatrixView<T> a, Part part) {
  drivers::fill<T>(off_diagonal, diagonal, a, part);
}
template <Scalar T>
void fill(Value<T> off_diagonal, Value<T> diagonal, TileMatrix<T>& a, Part part) {
  drivers::fill<T>(off_diagonal, diagonal, a, part);
}

template <Scalar T>
Real<T> norm(Norm kind, MatrixView<const T> a, Part part) {
  return drivers::norm<T>(kind, a, part).get();
}
template <Scalar T>
Pending<Real<T>> norm(Norm kind, const TileMatrix<T>& a, Part part) {
  return drivers::norm<T>(kind, a, part);
}

template <Scalar T>
Real<T> hermitian_norm(Norm kind, Uplo uplo, MatrixView<const T> a) {
  return drivers::hermitian_norm<T>(kind, uplo, a).get();
}
template <Scalar T>
Pending<Real<T>> hermitian_norm(Norm kind, Uplo uplo, const TileMatrix<T>& a) {
  return drivers::hermitian_norm<T>(kind, uplo, a);
}

#define INSTANTIATE(T)                                              \
  template void copy(Input<T>, MatrixView<T>, Part);                \
  template void copy(const TileMatrix<T>&, TileMatrix<T>&, Part);   \
  template void fill(T, T, MatrixView<T>, Part);                    \
  template void fill(T, T, TileMatrix<T>&, Part);                   \
  template Real<T> norm(Norm, MatrixView<const T>, Part);           \
  template Pending<Real<T>> norm(Norm, const TileMatrix<T>&, Part); \
  template Real<T> hermitian_norm(Norm, Uplo, MatrixView<const T>); \
  template Pending<Real<T>> hermitian_norm(Norm, Uplo, const TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
