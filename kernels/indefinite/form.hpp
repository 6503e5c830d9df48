// What the factorization A = L D Lᴴ, or L D Lᵀ, shares with its solves.
//
// The upper triangle is factored from its last column to its first. So the kernels read it backward, which
// makes it a lower triangle, and count rows and columns in that *working order*.
#pragma once

#include "kernels/core/number.hpp"
#include "kernels/core/tile.hpp"

namespace tegula::kernels::indefinite {

/// How a matrix is stored, and what its other triangle would hold.
struct Form {
  Uplo uplo;
  bool is_hermitian;  ///< or else symmetric

  constexpr bool is_backward() const { return uplo == Uplo::upper; }

  /// Turns one of `count` indices into working order, or back.
  constexpr Index index(Index i, Index count) const { return is_backward() ? count - 1 - i : i; }
  constexpr Range range(Range part, Index count) const {
    return is_backward() ? Range{count - part.end, count - part.begin} : part;
  }

  /// The entry across the diagonal from x.
  template <class N>
  TEGULA_ANYWHERE N mirrored(N x) const {
    return conjugate_if(is_hermitian, x);
  }
  /// What counts of x on the diagonal.
  template <class N>
  TEGULA_ANYWHERE N on_diagonal(N x) const {
    return is_hermitian ? from_real<N>(real_part(x)) : x;
  }
};

/// Solves [a b; c d] (x, y) = (x, y) for a 2 × 2 block of D. There b and c are large beside the geometric
/// mean of a and d, so each equation is divided by its one of them, and no product leaves the range.
template <class N>
TEGULA_ANYWHERE void solve_pair(N a, N b, N c, N d, N& x, N& y) {
  const N one = from_real<N>(1);
  const N first = a / b;
  const N second = d / c;
  const N inverse = one / (first * second - one);
  const N upper = x / b;
  const N lower = y / c;
  x = (second * upper - lower) * inverse;
  y = (first * lower - upper) * inverse;
}

}  // namespace tegula::kernels::indefinite
