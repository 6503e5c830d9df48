// General systems, by LU with partial pivoting. Pivots are LAPACK's: row i was exchanged with row
// pivots[i - 1], both counted from 1. They may lie in host or device memory.
#pragma once

#include <span>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// Overwrites the m × n matrix A with L and U of A = P L U, and sets the first min(m, n) pivots. If
/// info = i > 0, U(i, i) is the first pivot that is exactly zero; the factorization is still complete.
template <Scalar T>
Status getrf(MatrixView<T> a, std::span<Index> pivots);
template <Scalar T>
Pending<Status> getrf(TileMatrix<T>& a, TilePivots& pivots);

/// Overwrites B with the solution of op(A) X = B, given the factors and pivots from getrf.
template <Scalar T>
void getrs(Op op, Input<T> a, std::span<const Index> pivots, MatrixView<T> b);
template <Scalar T>
void getrs(Op op, const TileMatrix<T>& a, const TilePivots& pivots, TileMatrix<T>& b);

/// getrf, then getrs. If A is singular, B is unchanged.
template <Scalar T>
Status gesv(MatrixView<T> a, std::span<Index> pivots, MatrixView<T> b);
template <Scalar T>
Pending<Status> gesv(TileMatrix<T>& a, TilePivots& pivots, TileMatrix<T>& b);

/// Overwrites the factors from getrf with A⁻¹. If info = i > 0, U(i, i) is zero, and nothing is changed.
template <Scalar T>
Status getri(MatrixView<T> a, std::span<const Index> pivots);
template <Scalar T>
Pending<Status> getri(TileMatrix<T>& a, const TilePivots& pivots);

/// Estimates 1 / (‖A‖ ‖A⁻¹‖) from the factors and `a_norm` = ‖A‖, in Norm::one or Norm::infinity. It is 0
/// if A is singular or the condition number overflows. The estimate iterates, so it waits for the
/// result in both tiers.
template <Scalar T>
Real<T> gecon(Norm kind, MatrixView<const T> a, Real<T> a_norm);
template <Scalar T>
Real<T> gecon(Norm kind, MatrixView<T> a, Real<T> a_norm) {
  return gecon(kind, MatrixView<const T>(a), a_norm);
}
template <Scalar T>
Real<T> gecon(Norm kind, const TileMatrix<T>& a, Real<T> a_norm);

}  // namespace tegula
#pragma GCC visibility pop
