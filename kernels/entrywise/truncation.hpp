// The pseudoinverse of a diagonal of singular values, which descend.
#pragma once

#include <cmath>

#include "kernels/entrywise/equilibration.hpp"

namespace tegula::kernels {
namespace steps {

struct FindRank {
  double cutoff;
  Tile<double> values;
  Index* rank;

  /// By bisection.
  TEGULA_ANYWHERE void operator()(Index /*only*/) const {
    Index least = 0;
    for (Index most = values.rows; least < most;) {
      const Index middle = (least + most) / 2;
      if (values(middle, 0) > cutoff * values(0, 0)) {
        least = middle + 1;
      } else {
        most = middle;
      }
    }
    *rank = least;
  }
};

template <Scalar T>
struct DivideRows {
  const Index* rank;
  const double* values;
  const int* exponent_of_values;
  Exponents columns;
  Entries<T> c;

  /// All powers of two are applied at once, so an entry overflows or underflows only if its result does.
  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    const int common = exponent(columns, j) - *exponent_of_values;
    for (Index i = share.first; i < c.rows; i += share.stride) {
      Parts x{0, 0};
      if (i < *rank) {
        int own = 0;
        const double mantissa = frexp(values[i], &own);
        x = c.get(i, j);
        x = {ldexp(x.re / mantissa, common - own), ldexp(x.im / mantissa, common - own)};
      }
      c.set(i, j, x);
    }
  }
};

}  // namespace steps

/// Counts the values that are above `cutoff` times the first.
template <class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the step writes to it
void find_rank(Worker& worker, double cutoff, Tile<double> values, Index* rank) {
  for_each_index(worker, 1, steps::FindRank{cutoff, values, rank});
}

/// Divides the first `rank` rows of C by the values times 2^exponent, and clears the others. Each column is
/// also multiplied by its power.
template <Scalar T, class Worker>
void divide_rows(Worker& worker, const Index* rank, const double* values, const int* exponent,
                 Exponents columns, Tile<T> c) {
  for_each_column(worker, c.cols, steps::DivideRows<T>{rank, values, exponent, columns, Entries(c)});
}

}  // namespace tegula::kernels
