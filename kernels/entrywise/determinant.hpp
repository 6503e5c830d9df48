// The product of a diagonal, kept as its phase and the logarithm of its modulus.
#pragma once

#include <cmath>

#include "kernels/entrywise/entries.hpp"

namespace tegula::kernels {

/// The places of a product's parts in an array of doubles.
struct LogProduct {
  static constexpr Index real_phase = 0;
  static constexpr Index imaginary_phase = 1;
  static constexpr Index logarithm = 2;
  static constexpr Index size = 3;
};

namespace steps {

TEGULA_ANYWHERE inline Parts product(Parts x, Parts y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

/// Divides x by its modulus, unless that is zero, and returns the logarithm of that.
TEGULA_ANYWHERE inline double extract_logarithm(Parts& x) {
  if (x.re == 0 && x.im == 0) return -HUGE_VAL;
  const double larger = fmax(fabs(x.re), fabs(x.im));  // the modulus itself might overflow
  const double rest = hypot(x.re / larger, x.im / larger);
  x = {x.re / larger / rest, x.im / larger / rest};
  return log(larger) + log(rest);
}

template <Scalar T>
struct MultiplyDiagonal {
  Entries<T> a;
  const Index* pivots;
  Index offset;
  double* total;

  TEGULA_ANYWHERE void operator()(Index /*only*/, Team team) const {
    Parts phase{1, 0};
    double logarithm = 0;
    for (Index i = team.member; i < a.rows; i += Team::size) {
      Parts x = a.get(i, i);
      logarithm += extract_logarithm(x);
      const bool is_swapped = pivots != nullptr && pivots[i] != offset + i + 1;
      phase = product(phase, is_swapped ? Parts{-x.re, -x.im} : x);
    }
    logarithm = team.sum(logarithm);
    for (int bit = Team::size / 2; bit > 0; bit /= 2)
      phase =
          product(phase, {team.from(team.member ^ bit, phase.re), team.from(team.member ^ bit, phase.im)});
    if (team.member != 0) return;
    phase = product(phase, {total[LogProduct::real_phase], total[LogProduct::imaginary_phase]});
    extract_logarithm(phase);  // so that rounding does not add up in its modulus
    total[LogProduct::real_phase] = phase.re;
    total[LogProduct::imaginary_phase] = phase.im;
    total[LogProduct::logarithm] += logarithm;
  }
};

template <Scalar T>
struct StorePhase {
  const double* total;
  Entries<T> sign;

  TEGULA_ANYWHERE void operator()(Index /*only*/) const {
    sign.set(0, 0, {total[LogProduct::real_phase], total[LogProduct::imaginary_phase]});
  }
};

}  // namespace steps

/// Multiplies `total` by A's diagonal, and by -1 for each of the pivots, if any, that swaps two rows. A
/// begins in row `offset` of their matrix.
template <Scalar T, class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the step writes to it
void multiply_diagonal(Worker& worker, Tile<T> a, const Index* pivots, Index offset, double* total) {
  for_each_team(worker, 1, steps::MultiplyDiagonal<T>{Entries(a), pivots, offset, total});
}

template <Scalar T, class Worker>
void store_phase(Worker& worker, const double* total, Tile<T> sign) {
  for_each_index(worker, 1, steps::StorePhase<T>{total, Entries(sign)});
}

}  // namespace tegula::kernels
