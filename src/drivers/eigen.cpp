#include "tegula/eigen.hpp"

#include "src/drivers/eigensolver.hpp"
#include "src/drivers/reduction.hpp"

namespace tegula {
namespace drivers {
namespace {

/// For an operand that a routine does not have.
struct None {};

/// A `b` that is const holds the factor.
template <Scalar T, class A, class B, class W, class Z>
Pending<EigenStatus> eigen(Pencil pencil, Uplo uplo, const A& a, B&& b, W& w, Z&& z,
                           const EigenOptions& options) try {
  constexpr bool has_b = !std::same_as<B, None>;
  constexpr bool is_factored = std::is_const_v<std::remove_reference_t<B>>;
  const char* const generalized = is_factored ? "hegvd_factored" : "hegvd";
  Call call(precision<T>, has_b ? generalized : "heevd");
  const auto [matrix, vectors] = [&]() -> std::pair<Block<T>, std::optional<Block<T>>> {
    if constexpr (std::same_as<Z, None>) {
      return {call.input("a", a), {}};
    } else {
      return take_both<T>(call, a, "z", z);
    }
  }();
  Eigenproblem<T> problem{uplo, matrix, call.output("w", w, {}), vectors, {}, pencil, is_factored};
  if constexpr (is_factored) {
    problem.b = call.input("b", b);
  } else if constexpr (has_b) {
    problem.b = call.output("b", b);
  }
  return solve(call, problem, options);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <Scalar T, class A, class B>
void hegst(Pencil pencil, Uplo uplo, A& a, const B& b) try {
  Call call(precision<T>, "hegst");
  require_legal(call, pencil);
  call.require_legal("uplo", uplo);
  const Block<T> target = call.output("a", a);
  call.require_square("a", target);
  const Block<T> factor = call.input("b", b);
  call.require_size("b", factor, target.rows(), target.cols());
  algorithms::hegst(call.begin(target), pencil == Pencil::ax_bx, as_lower(uplo, factor),
                    as_lower(uplo, target));
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace
}  // namespace drivers

using drivers::None;

#pragma GCC visibility push(default)

template <Scalar T>
EigenStatus heevd(Uplo uplo, Input<T> a, std::span<Real<T>> w, MatrixView<T> z, const EigenOptions& options) {
  return drivers::eigen<T>(Pencil::ax_bx, uplo, a, None{}, w, z, options).get();
}
template <Scalar T>
Pending<EigenStatus> heevd(Uplo uplo, const TileMatrix<T>& a, TileMatrix<Real<T>>& w, TileMatrix<T>& z,
                           const EigenOptions& options) {
  return drivers::eigen<T>(Pencil::ax_bx, uplo, a, None{}, w, z, options);
}
template <Scalar T>
EigenStatus heevd(Uplo uplo, MatrixView<const T> a, std::span<Real<T>> w, const EigenOptions& options) {
  return drivers::eigen<T>(Pencil::ax_bx, uplo, a, None{}, w, None{}, options).get();
}
template <Scalar T>
Pending<EigenStatus> heevd(Uplo uplo, const TileMatrix<T>& a, TileMatrix<Real<T>>& w,
                           const EigenOptions& options) {
  return drivers::eigen<T>(Pencil::ax_bx, uplo, a, None{}, w, None{}, options);
}

template <Scalar T>
EigenStatus hegvd(Pencil pencil, Uplo uplo, Input<T> a, MatrixView<T> b, std::span<Real<T>> w,
                  MatrixView<T> z, const EigenOptions& options) {
  return drivers::eigen<T>(pencil, uplo, a, b, w, z, options).get();
}
template <Scalar T>
Pending<EigenStatus> hegvd(Pencil pencil, Uplo uplo, const TileMatrix<T>& a, TileMatrix<T>& b,
                           TileMatrix<Real<T>>& w, TileMatrix<T>& z, const EigenOptions& options) {
  return drivers::eigen<T>(pencil, uplo, a, b, w, z, options);
}
template <Scalar T>
EigenStatus hegvd(Pencil pencil, Uplo uplo, Input<T> a, MatrixView<T> b, std::span<Real<T>> w,
                  const EigenOptions& options) {
  return drivers::eigen<T>(pencil, uplo, a, b, w, None{}, options).get();
}
template <Scalar T>
Pending<EigenStatus> hegvd(Pencil pencil, Uplo uplo, const TileMatrix<T>& a, TileMatrix<T>& b,
                           TileMatrix<Real<T>>& w, const EigenOptions& options) {
  return drivers::eigen<T>(pencil, uplo, a, b, w, None{}, options);
}

template <Scalar T>
EigenStatus hegvd_factored(Pencil pencil, Uplo uplo, Input<T> a, Input<T> b, std::span<Real<T>> w,
                           MatrixView<T> z, const EigenOptions& options) {
  return drivers::eigen<T>(pencil, uplo, a, std::as_const(b), w, z, options).get();
}
template <Scalar T>
Pending<EigenStatus> hegvd_factored(Pencil pencil, Uplo uplo, const TileMatrix<T>& a, const TileMatrix<T>& b,
                                    TileMatrix<Real<T>>& w, TileMatrix<T>& z, const EigenOptions& options) {
  return drivers::eigen<T>(pencil, uplo, a, b, w, z, options);
}
template <Scalar T>
EigenStatus hegvd_factored(Pencil pencil, Uplo uplo, MatrixView<const T> a, Input<T> b, std::span<Real<T>> w,
                           const EigenOptions& options) {
  return drivers::eigen<T>(pencil, uplo, a, std::as_const(b), w, None{}, options).get();
}
template <Scalar T>
Pending<EigenStatus> hegvd_factored(Pencil pencil, Uplo uplo, const TileMatrix<T>& a, const TileMatrix<T>& b,
                                    TileMatrix<Real<T>>& w, const EigenOptions& options) {
  return drivers::eigen<T>(pencil, uplo, a, b, w, None{}, options);
}

template <Scalar T>
void hegst(Pencil pencil, Uplo uplo, MatrixView<T> a, Input<T> b) {
  drivers::hegst<T>(pencil, uplo, a, b);
}
template <Scalar T>
void hegst(Pencil pencil, Uplo uplo, TileMatrix<T>& a, const TileMatrix<T>& b) {
  drivers::hegst<T>(pencil, uplo, a, b);
}

/// `In`, `Out` and `W` are the operands' types in one tier.
#define INSTANTIATE_TIER(Result, In, Out, W)                                         \
  template Result heevd(Uplo, In, W, Out, const EigenOptions&);                      \
  template Result heevd(Uplo, In, W, const EigenOptions&);                           \
  template Result hegvd(Pencil, Uplo, In, Out, W, Out, const EigenOptions&);         \
  template Result hegvd(Pencil, Uplo, In, Out, W, const EigenOptions&);              \
  template Result hegvd_factored(Pencil, Uplo, In, In, W, Out, const EigenOptions&); \
  template Result hegvd_factored(Pencil, Uplo, In, In, W, const EigenOptions&);      \
  template void hegst(Pencil, Uplo, Out, In);
#define INSTANTIATE(T)                                                                  \
  INSTANTIATE_TIER(EigenStatus, MatrixView<const T>, MatrixView<T>, std::span<Real<T>>) \
  INSTANTIATE_TIER(Pending<EigenStatus>, const TileMatrix<T>&, TileMatrix<T>&, TileMatrix<Real<T>>&)
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
