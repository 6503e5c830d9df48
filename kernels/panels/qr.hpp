// The entrywise kernels around QR. They are steps (kernels/core/steps.hpp), written in
// kernels/entrywise/equilibration.hpp.
#pragma once

#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

/// A power of two for each row or column: `sign` times the exponent of its size. That of a size which is zero
/// or not finite is 0.
struct Powers {
  const double* sizes = nullptr;
  int sign = 0;
};

/// B = A under the mask, times the powers of its rows and columns. A may be B.
template <Scalar T, class Worker>
void equilibrate(Worker& worker, Mask mask, Powers rows, Powers columns, Tile<T> a, Tile<T> b);

/// B = A, unless `info` is set.
template <Scalar T, class Worker>
void copy_unless_set(Worker& worker, const Index* info, Tile<T> a, Tile<T> b);

/// Fills a vector with fixed numbers of about 1 that follow no pattern.
template <Scalar T, class Worker>
void make_probe(Worker& worker, Tile<T> x);

/// Sets `flag` if the ratio of two lengths is above the bound.
template <class Worker>
void flag_ratio_above(Worker& worker, double bound, const double* lengths, Index* flag);

/// Unless the ratio of two lengths is above the tolerance or `info` is set, it is set to the place of a large
/// entry of `moduli`, counted from 1.
template <class Worker>
void report_dependence(Worker& worker, double tolerance, const double* lengths, Tile<double> moduli,
                       Index* info);

}  // namespace tegula::kernels
