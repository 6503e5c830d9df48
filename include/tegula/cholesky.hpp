// Hermitian positive definite systems. `uplo` names the triangle of `a` that holds the matrix or its
// factor: A = L Lᴴ for the lower, A = Uᴴ U for the upper.
#pragma once

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// Overwrites A with its Cholesky factor. If info = i > 0, the leading minor of order i is not positive
/// definite, or holds NaN; only the factor of the minor before it is then meaningful.
template <Scalar T>
Status potrf(Uplo uplo, MatrixView<T> a);
template <Scalar T>
Pending<Status> potrf(Uplo uplo, TileMatrix<T>& a);

/// Overwrites B with the solution of A X = B, given the factor from potrf.
template <Scalar T>
void potrs(Uplo uplo, Input<T> a, MatrixView<T> b);
template <Scalar T>
void potrs(Uplo uplo, const TileMatrix<T>& a, TileMatrix<T>& b);

/// potrf, then potrs. If the factorization fails, B is unchanged.
template <Scalar T>
Status posv(Uplo uplo, MatrixView<T> a, MatrixView<T> b);
template <Scalar T>
Pending<Status> posv(Uplo uplo, TileMatrix<T>& a, TileMatrix<T>& b);

/// Overwrites the factor from potrf with the same triangle of A⁻¹. If info = i > 0, the factor's i-th
/// diagonal entry is zero, and nothing is changed.
template <Scalar T>
Status potri(Uplo uplo, MatrixView<T> a);
template <Scalar T>
Pending<Status> potri(Uplo uplo, TileMatrix<T>& a);

/// Estimates 1 / (‖A‖₁ ‖A⁻¹‖₁) from the factor and `a_norm` = ‖A‖₁. It is 0 if A is singular or the
/// condition number overflows. The estimate iterates, so it waits for the result in both tiers.
template <Scalar T>
Real<T> pocon(Uplo uplo, MatrixView<const T> a, Real<T> a_norm);
template <Scalar T>
Real<T> pocon(Uplo uplo, MatrixView<T> a, Real<T> a_norm) {
  return pocon(uplo, MatrixView<const T>(a), a_norm);
}
template <Scalar T>
Real<T> pocon(Uplo uplo, const TileMatrix<T>& a, Real<T> a_norm);

}  // namespace tegula
#pragma GCC visibility pop
