// Reduction of a Hermitian matrix to a real tridiagonal one, A = Q T Qᴴ. `uplo` names the triangle that
// holds A. T's diagonal goes to the first n entries of `d`, and its off-diagonal to the first n - 1 of `e`.
// `tau` takes n - 1 entries too. If A holds NaN or infinity, the outcome is not_finite and nothing is
// changed. It is not_finite too if T overflows, but then the outputs have been written.
#pragma once

#include <span>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// In one stage. The triangle and `tau` then hold T and Q's reflectors as LAPACK's hetrd leaves them.
template <Scalar T>
Status hetrd(Uplo uplo, MatrixView<T> a, std::span<Real<T>> d, std::span<Real<T>> e, std::span<Value<T>> tau);
template <Scalar T>
Pending<Status> hetrd(Uplo uplo, TileMatrix<T>& a, TileMatrix<Real<T>>& d, TileMatrix<Real<T>>& e,
                      TileMatrix<T>& tau);

/// Overwrites C with op(Q) C or C op(Q), given `a` and `tau` from hetrd.
template <Scalar T>
void unmtr(Side side, Uplo uplo, Op op, Input<T> a, std::span<const Value<T>> tau, MatrixView<T> c);
template <Scalar T>
void unmtr(Side side, Uplo uplo, Op op, const TileMatrix<T>& a, const TileMatrix<T>& tau, TileMatrix<T>& c);

/// Overwrites all of `a`, as hetrd left it, with Q.
template <Scalar T>
void ungtr(Uplo uplo, MatrixView<T> a, std::span<const Value<T>> tau);
template <Scalar T>
void ungtr(Uplo uplo, TileMatrix<T>& a, const TileMatrix<T>& tau);

/// In two stages, through a band matrix, which is much faster for a large one. The n × n matrix `q` and `tau`
/// get Q in a form that only unmtr_2stage of the same version reads. A is not changed, but `q` may be `a`.
template <Scalar T>
Status hetrd_2stage(Uplo uplo, Input<T> a, std::span<Real<T>> d, std::span<Real<T>> e, MatrixView<T> q,
                    std::span<Value<T>> tau);
template <Scalar T>
Pending<Status> hetrd_2stage(Uplo uplo, const TileMatrix<T>& a, TileMatrix<Real<T>>& d,
                             TileMatrix<Real<T>>& e, TileMatrix<T>& q, TileMatrix<T>& tau);

/// T alone.
template <Scalar T>
Status hetrd_2stage(Uplo uplo, MatrixView<const T> a, std::span<Real<T>> d, std::span<Real<T>> e);
template <Scalar T>
Status hetrd_2stage(Uplo uplo, MatrixView<T> a, std::span<Real<T>> d, std::span<Real<T>> e) {
  return hetrd_2stage(uplo, MatrixView<const T>(a), d, e);
}
template <Scalar T>
Pending<Status> hetrd_2stage(Uplo uplo, const TileMatrix<T>& a, TileMatrix<Real<T>>& d,
                             TileMatrix<Real<T>>& e);

/// Overwrites C with op(Q) C or C op(Q), given `q` and `tau` from hetrd_2stage.
template <Scalar T>
void unmtr_2stage(Side side, Op op, Input<T> q, std::span<const Value<T>> tau, MatrixView<T> c);
template <Scalar T>
void unmtr_2stage(Side side, Op op, const TileMatrix<T>& q, const TileMatrix<T>& tau, TileMatrix<T>& c);

}  // namespace tegula
#pragma GCC visibility pop
