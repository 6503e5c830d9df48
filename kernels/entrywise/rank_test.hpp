// The small kernels with which least squares tests whether a matrix has full rank. `lengths` holds the norms
// of two vectors, and "the ratio" is the first over the second.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/entrywise/entries.hpp"

namespace tegula::kernels {
namespace steps {

TEGULA_ANYWHERE inline double probe_entry(Index i) {
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
  std::uint64_t bits = (static_cast<std::uint64_t>(i) + 1) * golden;
  bits = (bits ^ bits >> 32U) * golden;
  const double size = 0.5 + 0x1p-33 * static_cast<double>(bits >> 31U & 0xffffffffU);
  return bits >> 63U == 0 ? size : -size;
}

template <Scalar T>
struct MakeProbe {
  Entries<T> x;

  TEGULA_ANYWHERE void operator()(Index i) const { x.set(i, 0, {probe_entry(i), 0}); }
};

/// A NaN does not count as above, unless the second length is 0.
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

  /// Names the last column whose modulus is within a factor of 16 of the largest.
  TEGULA_ANYWHERE void operator()(Index /*only*/) const {
    if (*info != 0 || ratio_is_above(tolerance, lengths)) return;
    double largest = 0;
    for (Index i = 0; i < moduli.rows; ++i) largest = fmax(largest, moduli(i, 0));
    Index place = moduli.rows;
    while (place > 1 && moduli(place - 1, 0) < largest / 16) --place;
    *info = place;
  }
};

}  // namespace steps

/// Fills a vector with fixed numbers of about 1 that follow no pattern.
template <Scalar T, class Worker>
void make_probe(Worker& worker, Tile<T> x) {
  for_each_index(worker, x.rows, steps::MakeProbe<T>{Entries(x)});
}

/// Sets `flag` to whether the ratio is above the bound.
template <class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the step writes to it
void flag_ratio_above(Worker& worker, double bound, const double* lengths, Index* flag) {
  for_each_index(worker, 1, steps::FlagRatioAbove{bound, lengths, flag});
}

/// Unless the ratio is above the tolerance or `info` is set already, sets `info` to the place of a large
/// entry of `moduli`, counted from 1.
template <class Worker>
void report_dependence(Worker& worker, double tolerance, const double* lengths, Tile<double> moduli,
                       Index* info) {  // NOLINT(readability-non-const-parameter): the step writes to it
  for_each_index(worker, 1, steps::ReportDependence{tolerance, lengths, moduli, info});
}

}  // namespace tegula::kernels
