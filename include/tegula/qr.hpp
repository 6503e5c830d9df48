// The QR factorization by Householder reflectors, and least squares. Q = H₁ H₂ … Hₖ is kept as LAPACK keeps
// it: Hᵢ = I - tau(i) v vᴴ, where v has a 1 in row i, and below it column i of `a`.
#pragma once

#include <optional>
#include <span>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// Overwrites the m × n matrix A with R, whose diagonal is real, and with Q's min(m, n) reflectors below it.
/// As many entries of `tau` are set. A may have any rank. NaN is passed on to the result.
template <Scalar T>
void geqrf(MatrixView<T> a, std::span<Value<T>> tau);
template <Scalar T>
void geqrf(TileMatrix<T>& a, TileMatrix<T>& tau);

/// Overwrites C with op(Q) C or C op(Q), given `a` and `tau` from geqrf. Q is square, with as many rows as
/// `a`, and has as many reflectors as `a` has rows or columns, whichever is fewer.
template <Scalar T>
void unmqr(Side side, Op op, Input<T> a, std::span<const Value<T>> tau, MatrixView<T> c);
template <Scalar T>
void unmqr(Side side, Op op, const TileMatrix<T>& a, const TileMatrix<T>& tau, TileMatrix<T>& c);

/// Overwrites the m × n matrix `a`, with n ≤ m, with the first n columns of Q. Its first k ≤ n columns hold
/// Q's reflectors, and the others are not read.
template <Scalar T>
void ungqr(Index k, MatrixView<T> a, std::span<const Value<T>> tau);
template <Scalar T>
void ungqr(Index k, TileMatrix<T>& a, const TileMatrix<T>& tau);

struct GelsOptions {
  /// A is rank deficient if, with its columns (its rows if it is wide) scaled to lengths from 1 to 2, an
  /// estimate of its least singular value is at most this. With 0 only an exact zero on R's diagonal
  /// counts, as in LAPACK. The default is what rounding may leave of a zero. With k = min(m, n), that is
  /// (4 + √k) ε, or as much as the factorization is found to have erred. If |m - n| is less than 64, or in
  /// double precision less than k, it is (4 + √(max(m, n) (|m - n| + 1)) / 4) ε.
  std::optional<double> tolerance = {};
};

/// Solves op(A) X = B for an m × n matrix A of full rank: with the least residual if op(A) is tall, and with
/// the least norm of X if it is wide. `b` has max(m, n) rows. B is in its first rows, and X will be; in each
/// column the rows below X then have the norm of its residual. A is overwritten as by geqrf, or if it is wide
/// with the adjoint of what geqrf makes of Aᴴ.
///
/// The outcome is rank_deficient if column `info` of A (or that row, if A is wide) depends on the others. It
/// is not_finite if that column (or row) of A has no finite length, or else if that column of B holds NaN or
/// infinity, or that of X overflows. Each leaves B unchanged.
template <Scalar T>
Status gels(Op op, MatrixView<T> a, MatrixView<T> b, const GelsOptions& options = {});
template <Scalar T>
Pending<Status> gels(Op op, TileMatrix<T>& a, TileMatrix<T>& b, const GelsOptions& options = {});

}  // namespace tegula
#pragma GCC visibility pop
