// Symmetric and Hermitian systems that need not be definite, with Bunch and Kaufman's pivoting. The `sy`
// routines take A = Aᵀ, also if it is complex, and the `he` routines A = Aᴴ. For real numbers they are the
// same.
//
// Factors and pivots are LAPACK's. A is L D Lᵀ for the lower triangle and U D Uᵀ for the upper, or the same
// with ᴴ. D has blocks of order 1 and 2, and L or U is a product of interchanges and unit triangles. A pivot
// p > 0 means a block of order 1, whose row was exchanged with row p, counted from 1. Both rows of a larger
// block have −p; the second, or for the upper triangle the first, was exchanged with row p.
//
// A pivot may come from anywhere in what is left of A. So if one GPU can hold A, that GPU factors it.
// Otherwise a core does the panels, and the GPUs share the updates, which is far slower.
#pragma once

#include <span>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// Overwrites A with its factors, and sets n pivots. If info = i > 0, D(i, i) is a block that is exactly
/// zero, or NaN; the factorization is still complete.
template <Scalar T>
Status sytrf(Uplo uplo, MatrixView<T> a, std::span<Index> pivots);
template <Scalar T>
Pending<Status> sytrf(Uplo uplo, TileMatrix<T>& a, TilePivots& pivots);
template <Scalar T>
Status hetrf(Uplo uplo, MatrixView<T> a, std::span<Index> pivots);
template <Scalar T>
Pending<Status> hetrf(Uplo uplo, TileMatrix<T>& a, TilePivots& pivots);

/// Overwrites B with the solution of A X = B, given the factors and pivots.
template <Scalar T>
void sytrs(Uplo uplo, Input<T> a, std::span<const Index> pivots, MatrixView<T> b);
template <Scalar T>
void sytrs(Uplo uplo, const TileMatrix<T>& a, const TilePivots& pivots, TileMatrix<T>& b);
template <Scalar T>
void hetrs(Uplo uplo, Input<T> a, std::span<const Index> pivots, MatrixView<T> b);
template <Scalar T>
void hetrs(Uplo uplo, const TileMatrix<T>& a, const TilePivots& pivots, TileMatrix<T>& b);

/// The factorization, then the solve. If A is singular, B is unchanged.
template <Scalar T>
Status sysv(Uplo uplo, MatrixView<T> a, std::span<Index> pivots, MatrixView<T> b);
template <Scalar T>
Pending<Status> sysv(Uplo uplo, TileMatrix<T>& a, TilePivots& pivots, TileMatrix<T>& b);
template <Scalar T>
Status hesv(Uplo uplo, MatrixView<T> a, std::span<Index> pivots, MatrixView<T> b);
template <Scalar T>
Pending<Status> hesv(Uplo uplo, TileMatrix<T>& a, TilePivots& pivots, TileMatrix<T>& b);

// The routines below read the factors and pivots, and wait for their result in both tiers.

/// Estimates 1 / (‖A‖₁ ‖A⁻¹‖₁), given `a_norm` = ‖A‖₁. It is 0 if A is singular or the condition number
/// overflows.
template <Scalar T>
Real<T> sycon(Uplo uplo, MatrixView<const T> a, std::span<const Index> pivots, Real<T> a_norm);
template <Scalar T>
Real<T> sycon(Uplo uplo, MatrixView<T> a, std::span<const Index> pivots, Real<T> a_norm) {
  return sycon(uplo, MatrixView<const T>(a), pivots, a_norm);
}
template <Scalar T>
Real<T> sycon(Uplo uplo, const TileMatrix<T>& a, const TilePivots& pivots, Real<T> a_norm);
template <Scalar T>
Real<T> hecon(Uplo uplo, MatrixView<const T> a, std::span<const Index> pivots, Real<T> a_norm);
template <Scalar T>
Real<T> hecon(Uplo uplo, MatrixView<T> a, std::span<const Index> pivots, Real<T> a_norm) {
  return hecon(uplo, MatrixView<const T>(a), pivots, a_norm);
}
template <Scalar T>
Real<T> hecon(Uplo uplo, const TileMatrix<T>& a, const TilePivots& pivots, Real<T> a_norm);

/// Returns log |det A|, and sets the first entry of `sign` to det A / |det A|. Neither overflows. For a
/// singular A they are -∞ and 0. NaN is passed on.
template <Scalar T>
Real<T> sytrf_logdet(Uplo uplo, MatrixView<const T> a, std::span<const Index> pivots,
                     std::span<Value<T>> sign);
template <Scalar T>
Real<T> sytrf_logdet(Uplo uplo, MatrixView<T> a, std::span<const Index> pivots, std::span<Value<T>> sign) {
  return sytrf_logdet(uplo, MatrixView<const T>(a), pivots, sign);
}
template <Scalar T>
Real<T> sytrf_logdet(Uplo uplo, const TileMatrix<T>& a, const TilePivots& pivots, TileMatrix<T>& sign);
template <Scalar T>
Real<T> hetrf_logdet(Uplo uplo, MatrixView<const T> a, std::span<const Index> pivots,
                     std::span<Value<T>> sign);
template <Scalar T>
Real<T> hetrf_logdet(Uplo uplo, MatrixView<T> a, std::span<const Index> pivots, std::span<Value<T>> sign) {
  return hetrf_logdet(uplo, MatrixView<const T>(a), pivots, sign);
}
template <Scalar T>
Real<T> hetrf_logdet(Uplo uplo, const TileMatrix<T>& a, const TilePivots& pivots, TileMatrix<T>& sign);

/// How many eigenvalues have each sign.
struct Inertia {
  Index positive = 0;
  Index negative = 0;
  Index zero = 0;

  friend bool operator==(const Inertia&, const Inertia&) = default;
};

/// That of D, and so of a matrix within rounding of the Hermitian A. A block with NaN is not counted.
template <Scalar T>
Inertia hetrf_inertia(Uplo uplo, MatrixView<const T> a, std::span<const Index> pivots);
template <Scalar T>
Inertia hetrf_inertia(Uplo uplo, MatrixView<T> a, std::span<const Index> pivots) {
  return hetrf_inertia(uplo, MatrixView<const T>(a), pivots);
}
template <Scalar T>
Inertia hetrf_inertia(Uplo uplo, const TileMatrix<T>& a, const TilePivots& pivots);

}  // namespace tegula
#pragma GCC visibility pop
