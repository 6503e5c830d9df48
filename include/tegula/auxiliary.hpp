// Copying, filling and measuring matrices.
#pragma once

#include "tegula/operands.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// B = A, between any two kinds of memory and any two layouts.
template <Scalar T, template <class> class M = MatrixView>
void copy(Input<T, M> a, const M<T>& b, Part part = Part::all);

/// Sets the entries of A, as LAPACK's laset does: fill(0, 1, a) makes the identity.
template <Scalar T, template <class> class M = MatrixView>
requires IsTier<M>
void fill(Value<T> off_diagonal, Value<T> diagonal, const M<T>& a, Part part = Part::all);

/// A norm of A, or of a part of it with zeros elsewhere. It is NaN if an entry is, and overflows only if
/// the norm itself does.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Real<T>, M> norm(Norm kind, const M<const T>& a, Part part = Part::all);

/// A norm of the Hermitian matrix that one triangle of A holds.
template <Scalar T, template <class> class M = MatrixView>
TierResult<Real<T>, M> hermitian_norm(Norm kind, Uplo uplo, const M<const T>& a);

}  // namespace tegula
#pragma GCC visibility pop
