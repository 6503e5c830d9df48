// Scaling of rows and columns by powers of two, and the steps of the rank test that follows it.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/entrywise/entries.hpp"
#include "kernels/panels/qr.hpp"

namespace tegula::kernels {
namespace equilibration {

TEGULA_ANYWHERE inline int exponent(Powers powers, Index i) {
  if (powers.sign == 0) return 0;
  const double size = powers.sizes[i];
  return size > 0 && size < HUGE_VAL ? powers.sign * ilogb(size) : 0;
}

template <Scalar T>
struct Equilibrate {
  Mask mask;
  Powers rows;
  Powers columns;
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

template <Scalar T>
struct CopyUnlessSet {
  const Index* info;
  Entries<T> a;
  Entries<T> b;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    if (*info != 0) return;
    for (Index i = share.first; i < b.rows; i += share.stride) b.set(i, j, a.get(i, j));
  }
};

template <Scalar T>
struct MakeProbe {
  Entries<T> x;

  TEGULA_ANYWHERE void operator()(Index i) const {
    constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
    std::uint64_t bits = (static_cast<std::uint64_t>(i) + 1) * golden;
    bits = (bits ^ bits >> 32U) * golden;
    const double size = 0.5 + 0x1p-33 * static_cast<double>(bits >> 31U & 0xffffffffU);
    x.set(i, 0, {bits >> 63U == 0 ? size : -size, 0});
  }
};

/// Not if a length is NaN.
TEGULA_ANYWHERE inline bool ratio_is_above(double bound, const double* lengths) {
  return lengths[1] == 0 || lengths[0] / lengths[1] > bound;
}

struct FlagRatioAbove {
  double bound;
  const double* lengths;
  Index* flag;

  TEGULA_ANYWHERE void operator()(Index /*only*/) const { *flag = ratio_is_above(bound, lengths) ? 1 : 0; }
};

struct ReportDependence {
  double tolerance;
  const double* lengths;
  Tile<double> moduli;
  Index* info;

  /// Of columns that share in a dependence alike, it names the last.
  TEGULA_ANYWHERE void operator()(Index /*only*/) const {
    if (*info != 0 || ratio_is_above(tolerance, lengths)) return;
    double largest = 0;
    for (Index i = 0; i < moduli.rows; ++i) largest = fmax(largest, moduli(i, 0));
    Index place = moduli.rows;
    while (place > 1 && moduli(place - 1, 0) < largest / 16) --place;
    *info = place;
  }
};

}  // namespace equilibration

template <Scalar T, class Worker>
void equilibrate(Worker& worker, Mask mask, Powers rows, Powers columns, Tile<T> a, Tile<T> b) {
  const Orientation turn{.transposed = b.orientation.transposed};  // so that the writes coalesce
  if (turn.transposed) std::swap(rows, columns);
  for_each_column(worker, b.turned(turn).cols,
                  equilibration::Equilibrate<T>{mask.turned(turn), rows, columns, Entries(a.turned(turn)),
                                                Entries(b.turned(turn))});
}

template <Scalar T, class Worker>
void copy_unless_set(Worker& worker, const Index* info, Tile<T> a, Tile<T> b) {
  const Orientation turn{.transposed = b.orientation.transposed};  // so that the writes coalesce
  for_each_column(worker, b.turned(turn).cols,
                  equilibration::CopyUnlessSet<T>{info, Entries(a.turned(turn)), Entries(b.turned(turn))});
}

template <Scalar T, class Worker>
void make_probe(Worker& worker, Tile<T> x) {
  for_each_index(worker, x.rows, equilibration::MakeProbe<T>{Entries(x)});
}

template <class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the step writes to it
void flag_ratio_above(Worker& worker, double bound, const double* lengths, Index* flag) {
  for_each_index(worker, 1, equilibration::FlagRatioAbove{bound, lengths, flag});
}

template <class Worker>
void report_dependence(Worker& worker, double tolerance, const double* lengths, Tile<double> moduli,
                       Index* info) {  // NOLINT(readability-non-const-parameter): the step writes to it
  for_each_index(worker, 1, equilibration::ReportDependence{tolerance, lengths, moduli, info});
}

}  // namespace tegula::kernels
