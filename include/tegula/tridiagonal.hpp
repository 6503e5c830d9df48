// Reduction of a Hermitian matrix to a real tridiagonal one, A = Q T Qᴴ. `uplo` names the triangle that
// holds A. T's diagonal goes to the first n entries of `d`, and its off-diagonal to the first n - 1 of `e`.
// `tau` takes n - 1 entries too. If A holds NaN or infinity, the outcome is not_finite and nothing is
// changed. It is not_finite too if T overflows, but then the outputs have been written.
#pragma once

#include "tegula/operands.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// In one stage. The triangle and `tau` then hold T and Q's reflectors as LAPACK's hetrd leaves them.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Status, M> hetrd(Uplo uplo, const M<T>& a, TierVector<Real<T>, M> d, TierVector<Real<T>, M> e,
                            TierVector<T, M> tau);

/// Overwrites C with op(Q) C or C op(Q), given `a` and `tau` from hetrd.
template <Scalar T, template <class> class M = MatrixView>
void unmtr(Side side, Uplo uplo, Op op, Input<T, M> a, TierVector<const T, M> tau, const M<T>& c);

/// Overwrites all of `a`, as hetrd left it, with Q.
template <Scalar T, template <class> class M = MatrixView>
void ungtr(Uplo uplo, const M<T>& a, TierVector<const T, M> tau);

/// In two stages, through a band matrix, which is much faster for a large one. The n × n matrix `q` and `tau`
/// get Q in a form that only unmtr_2stage of the same version reads. A is not changed, but `q` may be `a`.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Status, M> hetrd_2stage(Uplo uplo, Input<T, M> a, TierVector<Real<T>, M> d,
                                   TierVector<Real<T>, M> e, const M<T>& q, TierVector<T, M> tau);

/// T alone.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Status, M> hetrd_2stage(Uplo uplo, const M<const T>& a, TierVector<Real<T>, M> d,
                                   TierVector<Real<T>, M> e);

/// Overwrites C with op(Q) C or C op(Q), given `q` and `tau` from hetrd_2stage.
template <Scalar T, template <class> class M = MatrixView>
void unmtr_2stage(Side side, Op op, Input<T, M> q, TierVector<const T, M> tau, const M<T>& c);

}  // namespace tegula
#pragma GCC visibility pop
