// Kernels that look at a tile without changing it.
#pragma once

#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

/// Adds the moduli under the mask in each column of A to that column's total. NaN stays NaN.
template <Scalar T>
void measure_columns(Cpu& worker, Measure measure, Mask mask, Tile<T> a, double* totals);
template <Scalar T>
void measure_columns(Cuda& worker, Measure measure, Mask mask, Tile<T> a, double* totals);
template <Scalar T>
void measure_columns(OpenCl& worker, Measure measure, Mask mask, Tile<T> a, double* totals);

/// Reports the first zero on the diagonal in `info`, unless that is set already. `origin` is the index of the
/// tile's first row and column in the whole matrix, and the report counts from 1 in that matrix.
template <Scalar T>
void check_diagonal(Cpu& worker, Tile<T> a, Index origin, Index* info);
template <Scalar T>
void check_diagonal(Cuda& worker, Tile<T> a, Index origin, Index* info);

/// The same for the first entry that is not positive, or is NaN. If `known` is above 0, the entry at that
/// place in the tile, counted from 1, fails whatever it holds.
template <Scalar T>
void check_positive_diagonal(Cuda& worker, Tile<T> a, const int* known, Index origin, Index* info);

}  // namespace tegula::kernels
