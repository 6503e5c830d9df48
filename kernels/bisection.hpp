// Eigenvalues of a tridiagonal matrix by bisection on Sturm's count.
#pragma once

#include <cmath>

#include "kernels/eigen.hpp"
#include "kernels/steps.hpp"

namespace tegula::kernels {
namespace bisection {

/// Counts the eigenvalues that are at most x: they are as many as the pivots of T - x I that are not
/// positive. Each pivot waits for the one before, so several points go together.
template <int points>
TEGULA_ANYWHERE void count_below(Tile<double> t, const double* x, double* counts) {
  constexpr double least_pivot = 0x1p-900;
  const double* const d = t.data;
  const double* const e = t.data + t.ld;
  double pivots[points];
  for (int p = 0; p < points; ++p) {
    pivots[p] = 1;
    counts[p] = 0;
  }
  double coupling = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
  for (Index i = 0; i < t.rows; ++i) {
    for (int p = 0; p < points; ++p) {
      const double pivot = d[i] - x[p] - coupling * reciprocal(pivots[p]);
      pivots[p] = fabs(pivot) < least_pivot ? -least_pivot : pivot;
      counts[p] += pivot < least_pivot ? 1 : 0;
    }
    coupling = e[i] * e[i];
  }
}

/// The eigenvalue is above `lower`, and at most `upper`.
struct Bracket {
  double lower;
  double upper;

  TEGULA_ANYWHERE double at(double share) const { return lower + share * (upper - lower); }
};

TEGULA_ANYWHERE inline Bracket gershgorin(Tile<double> t) {
  Bracket all{t(0, 0), t(0, 0)};
  for (Index i = 0; i < t.rows; ++i) {
    const double radius = fabs(t(i, 1)) + (i > 0 ? fabs(t(i - 1, 1)) : 0);
    all = {fmin(all.lower, t(i, 0) - radius), fmax(all.upper, t(i, 0) + radius)};
  }
  const double slack = 0x1p-40 * fmax(-all.lower, all.upper);
  return {all.lower - slack, all.upper + slack};
}

/// Finds `batch` eigenvalues, cutting each one's bracket at `cuts` points at a time. Where a bracket is cut
/// depends on nothing but the bracket, so the results are in order even if rounding upsets the counts.
template <int batch, int cuts>
struct Bisect {
  Tile<double> t;
  double epsilon;
  Index first;
  Tile<double> values;

  TEGULA_ANYWHERE void operator()(Index number) const {
    const Bracket all = gershgorin(t);
    const double least_width = 0x1p-12 * epsilon * (all.upper - all.lower);
    Bracket brackets[batch];
    for (Bracket& bracket : brackets) bracket = all;
    for (bool is_open = true; is_open;) {
      double x[batch * cuts];
      double counts[batch * cuts];
      for (int p = 0; p < batch * cuts; ++p) x[p] = brackets[p / cuts].at((p % cuts + 1.0) / (cuts + 1));
      count_below<batch * cuts>(t, x, counts);
      is_open = false;
      for (int own = 0; own < batch; ++own) {
        Bracket& bracket = brackets[own];
        if (!can_shrink(bracket, least_width)) continue;
        const auto index = static_cast<double>(first + number * batch + own);
        for (int p = own * cuts; p < (own + 1) * cuts; ++p) {
          if (x[p] > bracket.lower && x[p] < bracket.upper)
            (counts[p] > index ? bracket.upper : bracket.lower) = x[p];
        }
        is_open = is_open || can_shrink(bracket, least_width);
      }
    }
    for (int own = 0; own < batch; ++own) {
      const Bracket found = brackets[own];
      if (number * batch + own >= values.rows) break;
      values(number * batch + own, 0) = found.lower < 0 && found.upper >= 0 ? 0 : found.upper;
    }
  }

  TEGULA_ANYWHERE bool can_shrink(Bracket bracket, double least_width) const {
    const double width = bracket.upper - bracket.lower;
    const double middle = bracket.at(0.5);
    return width > fmax(least_width, epsilon / 8 * fabs(middle)) && middle > bracket.lower &&
           middle < bracket.upper;
  }
};

struct Count {
  Tile<double> t;
  const int* exponent;
  Bracket interval;
  Index* counts;

  TEGULA_ANYWHERE void operator()(Index end) const {
    const double bound = end == 0 ? interval.lower : interval.upper;
    constexpr double far = 0x1p100;
    constexpr double near = 0x1p-800;  // a negative bound must stay clear of the least pivot
    double x = fmin(fmax(ldexp(bound, -*exponent), -far), far);
    if (bound < 0) x = fmin(x, -near);
    double count = 0;
    count_below<1>(t, &x, &count);
    counts[end] = static_cast<Index>(count);
  }
};

}  // namespace bisection

template <class Worker>
void bisect(Worker& worker, Tile<double> t, double epsilon, Index first, Tile<double> values) {
  // A core fills its vectors with several eigenvalues. A GPU has threads to spare, and shortens their chains.
  constexpr int batch = std::same_as<Worker, Cpu> ? 8 : 1;
  constexpr int cuts = std::same_as<Worker, Cpu> ? 1 : 3;
  for_each_index(worker, ceil_div(values.rows, batch),
                 bisection::Bisect<batch, cuts>{t, epsilon, first, values});
}

template <class Worker>
void count_eigenvalues(Worker& worker, Tile<double> t, const int* exponent, double lower, double upper,
                       Index* counts) {
  for_each_index(worker, 2, bisection::Count{t, exponent, {lower, upper}, counts});
}

}  // namespace tegula::kernels
