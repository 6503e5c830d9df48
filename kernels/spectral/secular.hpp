// The secular equation 1 / rho + Σ weight(i) / (pole(i) - λ) = 0, whose roots are the eigenvalues of
// diag(pole) + rho z zᵀ with weight = z². The poles ascend strictly, and rho and the weights are positive.
#pragma once

#include <cmath>

#include "kernels/core/steps.hpp"

namespace tegula::kernels::secular {

struct alignas(16) Pole {
  double at;
  double weight;
};

/// λ = origin + offset, where the origin is the nearer pole. Its distances from all poles then keep their
/// relative accuracy, on which the orthogonality of the eigenvectors rests.
struct alignas(16) Root {
  double origin;
  double offset;

  /// pole - λ
  TEGULA_ANYWHERE double distance(double pole) const { return (pole - origin) - offset; }
};

/// Some of the terms.
struct Sum {
  double value = 0;
  double slope = 0;
};

/// The terms of `count` poles, each `stride` from the one before.
TEGULA_ANYWHERE Sum sum_terms(const Pole* poles, int count, Index stride, Root x, auto team) {
  Sum sum;
  TEGULA_UNROLL(8)
  for (int i = team.member; i < count; i += team.size) {
    const Pole pole = poles[i * stride];
    const double inverse = reciprocal(x.distance(pole.at));
    const double term = pole.weight * inverse;
    sum.value += term;
    sum.slope += term * inverse;
  }
  return {team.sum(sum.value), team.sum(sum.slope)};
}

/// The root of c - near / x + far / (gap - x): between 0 and `gap`, or else on the other side of 0. At `x`
/// the model has this value, and its last term this slope.
TEGULA_ANYWHERE inline double model_root(double x, double value, double near, double slope, double gap,
                                         bool between) {
  const double rest = gap - x;
  const double far = slope * rest * rest;
  const double others = value + near / x;
  const double c = others - slope * rest;
  // c gap + far, whose terms would cancel where x is tiny beside the gap.
  const double middle = others * gap - slope * rest * x;
  const double a = middle + near;
  const double b = middle - near;
  const double root = (between ? 1 : -1) * sqrt(b * b + 4 * near * far);
  return (a > 0) == between ? 2 * near * gap / (a + root) : (a - root) / (2 * c);
}

/// The root above pole j, of `count`. Each step solves a model with two poles that matches the equation's
/// value and slope. The model either keeps the origin's true weight, or gives the origin the slope of all
/// poles on its side; when one stalls, the other takes over. A bracket catches steps that go astray.
TEGULA_ANYWHERE Root solve(const Pole* poles, int count, double rho, int j, auto team) {
  constexpr int patience = 40;
  if (count == 1) return {poles[0].at, rho * poles[0].weight};
  const bool is_last = j == count - 1;
  const double noise = 0x1p-53 * (4 + sqrt(static_cast<double>(count)) / 2);

  int own = j;
  double gap = poles[is_last ? j - 1 : j + 1].at - poles[j].at;
  double low = 0;
  double high = is_last ? rho * (1 + 0x1p-30) : gap;  // the weights add up to 1 at most
  Root x{poles[j].at, high / 2};
  bool keeps_weight = true;
  double before = 0;
  for (int step = 0; step < 4 * patience; ++step) {
    const Sum left = sum_terms(poles, own, 1, x, team);
    const Sum right = sum_terms(poles + count - 1, count - 1 - own, -1, x, team);
    const double own_term = -poles[own].weight / x.offset;
    const double value = 1 / rho + left.value + right.value + own_term;
    if (fabs(value) <= noise * (1 / rho - left.value + right.value + fabs(own_term))) break;

    double behind = gap > 0 ? left.slope : right.slope;
    double ahead = gap > 0 ? right.slope : left.slope;
    if (step == 0 && value < 0 && !is_last) {  // the root is nearer to the next pole
      own = j + 1;
      x = {poles[own].at, -x.offset};
      const double slope_ahead = behind - own_term / -x.offset;
      behind = fmax(0.0, ahead - poles[own].weight / (x.offset * x.offset));
      ahead = slope_ahead;
      gap = -gap;
      high = 0;
    }
    (value < 0 ? low : high) = x.offset;

    if (value * before > 0 && fabs(value) > fabs(before) / 10) keeps_weight = !keeps_weight;
    before = value;
    if (is_last && !keeps_weight) {
      behind = ahead;
      ahead = 0;
    }
    const double near = poles[own].weight + (keeps_weight ? 0 : behind * x.offset * x.offset);
    double next = model_root(x.offset, value, near, keeps_weight ? behind + ahead : ahead, gap, !is_last);

    const bool is_trusted = step < patience && next >= low && next <= high && next != 0;
    if (is_trusted && fabs(next - x.offset) <= 0x1p-29 * fabs(next))
      return {x.origin, next};  // it is quadratic
    if (!is_trusted || next == low || next == high) {
      const double outer = gap < 0 && !is_last ? low : high;
      const double inner = gap < 0 && !is_last ? high : low;
      next = inner == 0 ? outer / (step < patience ? 8 : 0x1p32) : outer * sqrt(inner / outer);
      if (next <= low || next >= high) break;
    }
    x.offset = next;
  }
  return x;
}

}  // namespace tegula::kernels::secular
