// The singular value decomposition A = U diag(s) Vᴴ of an m × n matrix, which is not changed. The min(m, n)
// singular values come in descending order in the first entries of `s`, each with an error of a few ε times
// the largest. If A holds NaN or infinity, the outcome is not_finite and nothing is changed. It is not_finite
// too if a singular value overflows, but then the outputs have been written.
#pragma once

#include <span>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// The sizes of the outputs say which vectors are wanted. `u` has m rows and gets U's first columns; `vh` has
/// n columns and gets the first rows of Vᴴ. So min(m, n) of each give the thin decomposition, m and n the
/// full one, and fewer the vectors of the largest values. An output with no vectors may have any size.
template <Scalar T>
Status gesvd(Input<T> a, std::span<Real<T>> s, MatrixView<T> u, MatrixView<T> vh);
template <Scalar T>
Pending<Status> gesvd(const TileMatrix<T>& a, TileMatrix<Real<T>>& s, TileMatrix<T>& u, TileMatrix<T>& vh);

/// The singular values alone.
template <Scalar T>
Status gesvd(MatrixView<const T> a, std::span<Real<T>> s);
template <Scalar T>
Status gesvd(MatrixView<T> a, std::span<Real<T>> s) {
  return gesvd(MatrixView<const T>(a), s);
}
template <Scalar T>
Pending<Status> gesvd(const TileMatrix<T>& a, TileMatrix<Real<T>>& s);

}  // namespace tegula
#pragma GCC visibility pop
