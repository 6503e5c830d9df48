// The routines on stacks. Each does to member k of its arguments what the routine of that name does to one
// matrix, and all arguments have the same count. A member that fails does not change the others' results.
// What is written must overlap nothing else, within its stack or outside it.
#pragma once

#include "tegula/eigen.hpp"
#include "tegula/qr.hpp"
#include "tegula/stack.hpp"

#pragma GCC visibility push(default)
namespace tegula {

template <Scalar T>
StackStatus potrf(Uplo uplo, const StackView<T>& a);
template <Scalar T>
void potrs(Uplo uplo, const InputStack<T>& a, const StackView<T>& b);
template <Scalar T>
StackStatus posv(Uplo uplo, const StackView<T>& a, const StackView<T>& b);
template <Scalar T>
StackStatus potri(Uplo uplo, const StackView<T>& a);

template <Scalar T>
StackStatus getrf(const StackView<T>& a, const StackView<Index>& pivots);
template <Scalar T>
void getrs(Op op, const InputStack<T>& a, const StackView<const Index>& pivots, const StackView<T>& b);
template <Scalar T>
StackStatus gesv(const StackView<T>& a, const StackView<Index>& pivots, const StackView<T>& b);
template <Scalar T>
StackStatus getri(const StackView<T>& a, const StackView<const Index>& pivots);

template <Scalar T>
void trsm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, const InputStack<T>& a,
          const StackView<T>& b);

template <Scalar T>
void geqrf(const StackView<T>& a, const StackView<T>& tau);
template <Scalar T>
void ungqr(Index k, const StackView<T>& a, const InputStack<T>& tau);
template <Scalar T>
StackStatus gels(Op op, const StackView<T>& a, const StackView<T>& b, const GelsOptions& options = {});

/// A `u` or `vh` whose count is 0 is not wanted.
template <Scalar T>
StackStatus gesvd(const InputStack<T>& a, const StackView<Real<T>>& s, const StackView<T>& u,
                  const StackView<T>& vh);
template <Scalar T>
StackStatus gesvd(const StackView<const T>& a, const StackView<Real<T>>& s);
template <Scalar T>
StackStatus gesvd(const StackView<T>& a, const StackView<Real<T>>& s) {
  return gesvd(StackView<const T>(a), s);
}

// The eigensolvers take all eigenvalues or one IndexRange, but no ValueRange, and choose their own stages.
// Each member of `z` may be that of `a`, or its first columns.

template <Scalar T>
StackStatus heevd(Uplo uplo, const InputStack<T>& a, const StackView<Real<T>>& w, const StackView<T>& z,
                  const EigenOptions& options = {});
template <Scalar T>
StackStatus heevd(Uplo uplo, const StackView<const T>& a, const StackView<Real<T>>& w,
                  const EigenOptions& options = {});
template <Scalar T>
StackStatus heevd(Uplo uplo, const StackView<T>& a, const StackView<Real<T>>& w,
                  const EigenOptions& options = {}) {
  return heevd(uplo, StackView<const T>(a), w, options);
}

template <Scalar T>
StackStatus hegvd(Pencil pencil, Uplo uplo, const InputStack<T>& a, const StackView<T>& b,
                  const StackView<Real<T>>& w, const StackView<T>& z, const EigenOptions& options = {});
template <Scalar T>
StackStatus hegvd(Pencil pencil, Uplo uplo, const InputStack<T>& a, const StackView<T>& b,
                  const StackView<Real<T>>& w, const EigenOptions& options = {});

}  // namespace tegula
#pragma GCC visibility pop
