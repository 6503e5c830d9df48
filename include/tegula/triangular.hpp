// The inverse of a triangle, and determinants from triangular factors.
#pragma once

#include <span>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// Overwrites a triangular A with A⁻¹. If info = i > 0, A(i, i) is zero, and nothing is changed.
template <Scalar T>
Status trtri(Uplo uplo, Diag diag, MatrixView<T> a);
template <Scalar T>
Pending<Status> trtri(Uplo uplo, Diag diag, TileMatrix<T>& a);

/// Returns log |det A| from the factors and pivots of getrf, and sets the first entry of `sign` to
/// det A / |det A|. Neither overflows. For a singular A they are -∞ and 0. NaN is passed on.
template <Scalar T>
Real<T> lu_logdet(MatrixView<const T> a, std::span<const Index> pivots, std::span<Value<T>> sign);
template <Scalar T>
Real<T> lu_logdet(MatrixView<T> a, std::span<const Index> pivots, std::span<Value<T>> sign) {
  return lu_logdet(MatrixView<const T>(a), pivots, sign);
}
template <Scalar T>
Pending<Real<T>> lu_logdet(const TileMatrix<T>& a, const TilePivots& pivots, TileMatrix<T>& sign);

/// Returns log det A from the factor of potrf. Only its diagonal is read.
template <Scalar T>
Real<T> cholesky_logdet(MatrixView<const T> a);
template <Scalar T>
Real<T> cholesky_logdet(MatrixView<T> a) {
  return cholesky_logdet(MatrixView<const T>(a));
}
template <Scalar T>
Pending<Real<T>> cholesky_logdet(const TileMatrix<T>& a);

}  // namespace tegula
#pragma GCC visibility pop
