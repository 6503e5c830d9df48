// Level 3 BLAS. For real matrices "Hermitian" means symmetric. As in BLAS, with alpha = 0 the inputs are
// not used, and with beta = 0 neither is C, so they may hold NaN. An output must not overlap an input.
#pragma once

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// C = alpha op_a(A) op_b(B) + beta C.
template <Scalar T>
void gemm(Op op_a, Op op_b, Value<T> alpha, Input<T> a, Input<T> b, Value<T> beta, MatrixView<T> c);
template <Scalar T>
void gemm(Op op_a, Op op_b, Value<T> alpha, const TileMatrix<T>& a, const TileMatrix<T>& b, Value<T> beta,
          TileMatrix<T>& c);

/// C = alpha A B + beta C with the Hermitian A on the left, or alpha B A + beta C with it on the right.
template <Scalar T>
void hemm(Side side, Uplo uplo, Value<T> alpha, Input<T> a, Input<T> b, Value<T> beta, MatrixView<T> c);
template <Scalar T>
void hemm(Side side, Uplo uplo, Value<T> alpha, const TileMatrix<T>& a, const TileMatrix<T>& b, Value<T> beta,
          TileMatrix<T>& c);

/// C = alpha op(A) op(A)ᴴ + beta C, for a Hermitian C. Op::transpose is for real matrices only.
template <Scalar T>
void herk(Uplo uplo, Op op, Real<T> alpha, Input<T> a, Real<T> beta, MatrixView<T> c);
template <Scalar T>
void herk(Uplo uplo, Op op, Real<T> alpha, const TileMatrix<T>& a, Real<T> beta, TileMatrix<T>& c);

/// C = alpha op(A) op(B)ᴴ + conj(alpha) op(B) op(A)ᴴ + beta C, for a Hermitian C. Op::transpose is for
/// real matrices only.
template <Scalar T>
void her2k(Uplo uplo, Op op, Value<T> alpha, Input<T> a, Input<T> b, Real<T> beta, MatrixView<T> c);
template <Scalar T>
void her2k(Uplo uplo, Op op, Value<T> alpha, const TileMatrix<T>& a, const TileMatrix<T>& b, Real<T> beta,
           TileMatrix<T>& c);

/// B = alpha op(A)⁻¹ B with the triangular A on the left, or alpha B op(A)⁻¹ with it on the right.
template <Scalar T>
void trsm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, Input<T> a, MatrixView<T> b);
template <Scalar T>
void trsm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, const TileMatrix<T>& a, TileMatrix<T>& b);

/// B = alpha op(A) B with the triangular A on the left, or alpha B op(A) with it on the right.
template <Scalar T>
void trmm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, Input<T> a, MatrixView<T> b);
template <Scalar T>
void trmm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, const TileMatrix<T>& a, TileMatrix<T>& b);

}  // namespace tegula
#pragma GCC visibility pop
