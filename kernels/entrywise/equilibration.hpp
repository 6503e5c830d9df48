// Scaling of each row and column by a power of two of its own.
#pragma once

#include <cmath>

#include "kernels/entrywise/entries.hpp"

namespace tegula::kernels {

/// A power of two for each row or column: `sign` times the exponent of its size. That of a size which is zero
/// or not finite is 0.
struct Exponents {
  const double* sizes = nullptr;
  int sign = 0;
};

namespace steps {

TEGULA_ANYWHERE inline int exponent(Exponents powers, Index i) {
  if (powers.sign == 0) return 0;
  const double size = powers.sizes[i];
  return size > 0 && size < HUGE_VAL ? powers.sign * ilogb(size) : 0;
}

template <Scalar T>
struct Equilibrate {
  Mask mask;
  Exponents rows;
  Exponents columns;
  Entries<T> a;
  Entries<T> b;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    const int own = exponent(columns, j);
    const PowerOfTwo common(own);
    for (Index i = share.first; i < b.rows; i += share.stride) {
      if (!mask.contains(i, j)) continue;
      const Parts x = a.get(i, j);
      const int both = own + exponent(rows, i);
      b.set(i, j, both == own ? common.times(x) : Parts{ldexp(x.re, both), ldexp(x.im, both)});
    }
  }
};

}  // namespace steps

/// B = A under the mask, times the powers of its rows and columns. A may be B.
template <Scalar T, class Worker>
void equilibrate(Worker& worker, Mask mask, Exponents rows, Exponents columns, Tile<T> a, Tile<T> b) {
  const Orientation turn{.transposed = b.orientation.transposed};  // so that the writes coalesce
  if (turn.transposed) std::swap(rows, columns);
  for_each_column(worker, b.turned(turn).cols,
                  steps::Equilibrate<T>{mask.turned(turn), rows, columns, Entries(a.turned(turn)),
                                        Entries(b.turned(turn))});
}

}  // namespace tegula::kernels
