// The singular value decomposition A = U diag(s) Vᴴ of an m × n matrix, which is not changed. The min(m, n)
// singular values come in descending order in the first entries of `s`, each with an error of a few ε times
// the largest. If A holds NaN or infinity, the outcome is not_finite and nothing is changed. It is not_finite
// too if a singular value overflows, but then the outputs have been written.
#pragma once

#include "tegula/operands.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// The sizes of the outputs say which vectors are wanted. `u` has m rows and gets U's first columns; `vh` has
/// n columns and gets the first rows of Vᴴ. So min(m, n) of each give the thin decomposition, m and n the
/// full one, and fewer the vectors of the largest values. An output with no vectors may have any size.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Status, M> gesvd(Input<T, M> a, TierVector<Real<T>, M> s, const M<T>& u, const M<T>& vh);

/// The singular values alone.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Status, M> gesvd(const M<const T>& a, TierVector<Real<T>, M> s);

}  // namespace tegula
#pragma GCC visibility pop
