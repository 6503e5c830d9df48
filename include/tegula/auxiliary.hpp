// Copying, filling and measuring matrices.
#pragma once

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// B = A, between any two kinds of memory and any two layouts.
template <Scalar T>
void copy(Input<T> a, MatrixView<T> b, Part part = Part::all);
template <Scalar T>
void copy(const TileMatrix<T>& a, TileMatrix<T>& b, Part part = Part::all);

/// Sets the entries of A, as LAPACK's laset does: fill(0, 1, a) makes the identity.
template <Scalar T>
void fill(Value<T> off_diagonal, Value<T> diagonal, MatrixView<T> a, Part part = Part::all);
template <Scalar T>
void fill(Value<T> off_diagonal, Value<T> diagonal, TileMatrix<T>& a, Part part = Part::all);

/// A norm of A, or of a part of it with zeros elsewhere. It is NaN if an entry is, and overflows only if
/// the norm itself does.
template <Scalar T>
Real<T> norm(Norm kind, MatrixView<const T> a, Part part = Part::all);
template <Scalar T>
Real<T> norm(Norm kind, MatrixView<T> a, Part part = Part::all) {
  return norm(kind, MatrixView<const T>(a), part);
}
template <Scalar T>
Pending<Real<T>> norm(Norm kind, const TileMatrix<T>& a, Part part = Part::all);

/// A norm of the Hermitian matrix that one triangle of A holds.
template <Scalar T>
Real<T> hermitian_norm(Norm kind, Uplo uplo, MatrixView<const T> a);
template <Scalar T>
Real<T> hermitian_norm(Norm kind, Uplo uplo, MatrixView<T> a) {
  return hermitian_norm(kind, uplo, MatrixView<const T>(a));
}
template <Scalar T>
Pending<Real<T>> hermitian_norm(Norm kind, Uplo uplo, const TileMatrix<T>& a);

}  // namespace tegula
#pragma GCC visibility pop
