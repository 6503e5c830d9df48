// General systems, by LU with partial pivoting. Pivots are LAPACK's: row i was exchanged with row
// pivots[i - 1], both counted from 1. They may lie in host or device memory.
#pragma once

#include "tegula/operands.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// Overwrites the m × n matrix A with L and U of A = P L U, and sets the first min(m, n) pivots. If
/// info = i > 0, U(i, i) is the first pivot that is exactly zero; the factorization is still complete.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Status, M> getrf(const M<T>& a, TierVector<Index, M> pivots);

/// Overwrites B with the solution of op(A) X = B, given the factors and pivots from getrf.
template <Scalar T, template <class> class M = MatrixView>
void getrs(Op op, Input<T, M> a, TierVector<const Index, M> pivots, const M<T>& b);

/// getrf, then getrs. If A is singular, B is unchanged.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Status, M> gesv(const M<T>& a, TierVector<Index, M> pivots, const M<T>& b);

/// Overwrites the factors from getrf with A⁻¹. If info = i > 0, U(i, i) is zero, and nothing is changed.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Status, M> getri(const M<T>& a, TierVector<const Index, M> pivots);

/// Estimates 1 / (‖A‖ ‖A⁻¹‖) from the factors and `a_norm` = ‖A‖, in Norm::one or Norm::infinity. It is 0
/// if A is singular or the condition number overflows. The estimate iterates, so it waits for the
/// result in both tiers.
template <Scalar T, template <class> class M = MatrixView>
requires IsTier<M> Real<T> gecon(Norm kind, const M<const T>& a, Real<T> a_norm);

}  // namespace tegula
#pragma GCC visibility pop
