// Sturm's count of the eigenvalues of a tridiagonal matrix T, and the brackets that it narrows. The count is
// exact for a T whose entries differ by a few ulps each, so it finds small eigenvalues to all the digits that
// T holds.
//
// T is stored as an n × 2 array, of the diagonal and the off-diagonal, and its norm is below 2^505.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/core/steps.hpp"

namespace tegula::kernels::sturm {

/// The place of a number among all doubles. Halving an interval of places finds the exponent first, and so
/// takes at most 64 steps, however small the number is.
using Place = std::uint64_t;
inline constexpr Place place_of_zero = Place{1} << 63;

TEGULA_ANYWHERE inline Place place_of(double x) {
  const auto size = std::bit_cast<Place>(fabs(x));
  return x < 0 ? place_of_zero - size : place_of_zero + size;
}

TEGULA_ANYWHERE inline double number_at(Place place) {
  return place < place_of_zero ? -std::bit_cast<double>(place_of_zero - place)
                               : std::bit_cast<double>(place - place_of_zero);
}

/// How many places lie within a relative distance of `epsilon`, at the least.
TEGULA_ANYWHERE inline Place places_in(double epsilon) { return static_cast<Place>(epsilon * 0x1p52); }

/// The eigenvalue is above `lower`, and at most `upper`.
struct Bracket {
  double lower;
  double upper;

  TEGULA_ANYWHERE Place places() const { return place_of(upper) - place_of(lower); }
  TEGULA_ANYWHERE bool holds(double x) const { return lower < x && x <= upper; }

  /// Narrows it by the count at x, for eigenvalue number `index`.
  TEGULA_ANYWHERE void cut(double x, double count, Index index) {
    if (lower < x && x < upper) (count > static_cast<double>(index) ? upper : lower) = x;
  }
};

/// What Gershgorin's discs say about some of T's rows.
struct Discs {
  Bracket all;
  double least_row;  ///< the least sum of a row's moduli

  TEGULA_ANYWHERE void add(const Discs& more) {
    all = {fmin(all.lower, more.all.lower), fmax(all.upper, more.all.upper)};
    least_row = fmin(least_row, more.least_row);
  }

  TEGULA_ANYWHERE double norm() const { return fmax(-all.lower, all.upper); }

  /// Where to cut a bracket, at a `share` of its width. Most eigenvalues are not far below the norm, and even
  /// cuts reach those soonest. So only a bracket that has become narrow is cut by places.
  TEGULA_ANYWHERE double point(Bracket bracket, double share) const {
    const double width = bracket.upper - bracket.lower;
    if (width > 0x1p-26 * norm()) return bracket.lower + share * width;
    const auto ahead = static_cast<Place>(share * static_cast<double>(bracket.places()));
    return number_at(place_of(bracket.lower) + ahead);
  }
};

/// The survey finds the discs of this many runs of rows at once, and then joins them.
inline constexpr Index survey_runs = 128;
inline constexpr Index survey_scratch_bytes = 4096;
inline constexpr Discs no_discs{{HUGE_VAL, -HUGE_VAL}, HUGE_VAL};

TEGULA_ANYWHERE inline Discs discs_of(Tile<double> t, Range rows) {
  Discs own = no_discs;
  TEGULA_UNROLL(8)
  for (Index i = rows.begin; i < rows.end; ++i) {
    const double radius = fabs(t(i, 1)) + (i > 0 ? fabs(t(i - 1, 1)) : 0);
    own.add({{t(i, 0) - radius, t(i, 0) + radius}, fabs(t(i, 0)) + radius});
  }
  return own;
}

/// With room for rounding errors.
TEGULA_ANYWHERE inline Discs widened(const Discs& discs) {
  const double slack = 0x1p-40 * discs.norm();
  return {{discs.all.lower - slack, discs.all.upper + slack}, discs.least_row};
}

struct SurveyRun {
  Tile<double> t;
  Discs* runs;

  TEGULA_ANYWHERE void move(Shift shift) { shift(t.data, runs); }

  TEGULA_ANYWHERE void operator()(Index run) const {
    runs[run] = discs_of(t, {run * t.rows / survey_runs, (run + 1) * t.rows / survey_runs});
  }
};

struct JoinRuns {
  Discs* runs;

  TEGULA_ANYWHERE void move(Shift shift) { shift(runs); }

  TEGULA_ANYWHERE void operator()(Index /*only*/) const {
    Discs joined = no_discs;
    TEGULA_UNROLL(16)
    for (Index run = 0; run < survey_runs; ++run) joined.add(runs[run]);
    runs[0] = widened(joined);
  }
};

/// The discs of all of T, in the worker's scratch.
template <class Worker>
const Discs* survey(Worker& worker, Tile<double> t) {
  static_assert(scratch_bytes<Discs>(survey_runs, 1) <= survey_scratch_bytes);
  Discs* const runs = scratch<Discs>(worker, survey_runs, 1).data;
  for_each_index(worker, survey_runs, SurveyRun{t, runs});
  for_each_index(worker, 1, JoinRuns{runs});
  return runs;
}

/// Counts the eigenvalues that are at most x: they are as many as the pivots of T - x I that are not
/// positive. This form squares nothing, so it serves for any x. A pivot that overflows does no harm.
TEGULA_ANYWHERE inline double count_anywhere(Tile<double> t, double x) {
  double count = 0;
  double pivot = 1;
  double e = 0;
  for (Index i = 0; i < t.rows; ++i) {
    pivot = t(i, 0) - x - e / pivot * e;
    if (pivot == 0) pivot = -std::numeric_limits<double>::denorm_min();
    count += pivot < 0 ? 1 : 0;
    e = t(i, 1);
  }
  return count;
}

/// The same count, faster. Each pivot waits for the one before, so several points go together. The pivots are
/// kept so far from 0 that nothing overflows, and only a point that this could disturb is counted again.
template <int points>
TEGULA_ANYWHERE void count_below(Tile<double> t, double norm, const double* x, double* counts) {
  const double least_pivot = 0x1p-1000 * fmax(norm * norm, 0x1p500);
  const double* const d = t.data;
  const double* const e = t.data + t.ld;
  double pivots[points];
  for (int p = 0; p < points; ++p) {
    pivots[p] = 1;
    counts[p] = 0;
  }
  double coupling = 0;
  TEGULA_UNROLL(4)
  for (Index i = 0; i < t.rows; ++i) {
    for (int p = 0; p < points; ++p) {
      const double pivot = d[i] - x[p] - coupling * reciprocal(pivots[p]);
      pivots[p] = fabs(pivot) < least_pivot ? -least_pivot : pivot;
      counts[p] += pivot < least_pivot ? 1 : 0;
    }
    coupling = e[i] * e[i];
  }
  for (int p = 0; p < points; ++p) {
    if (fabs(x[p]) < 0x1p60 * least_pivot) counts[p] = count_anywhere(t, x[p]);
  }
}

}  // namespace tegula::kernels::sturm
