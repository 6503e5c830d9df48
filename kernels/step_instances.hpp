// The instances of all steps for one kind of worker, which the including file names as TEGULA_WORKER.
#pragma once

#include "kernels/entrywise/conversion.hpp"
#include "kernels/entrywise/equilibration.hpp"
#include "kernels/spectral/bisection.hpp"
#include "kernels/spectral/divide_bidiagonal.hpp"
#include "kernels/spectral/divide_tridiagonal.hpp"
#include "kernels/spectral/merge.hpp"

namespace tegula::kernels {

#define INSTANTIATE_CONVERSION(From, To) \
  template void convert(TEGULA_WORKER&, Conversion, const int*, Tile<From>, Tile<To>);
#define INSTANTIATE_SCALAR(T)                                                        \
  template void take_band(TEGULA_WORKER&, Index, Tile<T>, Tile<T>);                  \
  template void sum_blocks(TEGULA_WORKER&, Tile<T>, Tile<T>);                        \
  template void equilibrate(TEGULA_WORKER&, Mask, Powers, Powers, Tile<T>, Tile<T>); \
  template void reverse_rows(TEGULA_WORKER&, Tile<T>);                               \
  template void swap_mirrored(TEGULA_WORKER&, Tile<T>, Tile<T>);                     \
  template void copy_unless_set(TEGULA_WORKER&, const Index*, Tile<T>, Tile<T>);     \
  template void make_probe(TEGULA_WORKER&, Tile<T>);                                 \
  template void normalize_phases(TEGULA_WORKER&, Tile<T>);
#define INSTANTIATE_REAL(R)                                            \
  template void clamp(TEGULA_WORKER&, R, R, Tile<R>);                  \
  template void form_leaves(TEGULA_WORKER&, std::byte*, int, Tile<R>); \
  template void merge_vectors(TEGULA_WORKER&, std::byte*, Merge, Tile<R>, Tile<R>);

TEGULA_FOR_EACH_CONVERSION(INSTANTIATE_CONVERSION)
TEGULA_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
INSTANTIATE_REAL(float)
INSTANTIATE_REAL(double)
template void find_exponent(TEGULA_WORKER&, Tile<double>, int, int*, Index*);
template void add_exponents(TEGULA_WORKER&, ExponentSum, const int*, int*);
template void bisect(TEGULA_WORKER&, Tile<double>, double, Index, Tile<double>);
template void count_eigenvalues(TEGULA_WORKER&, Tile<double>, const int*, double, double, Index*);
template void divide_and_conquer(TEGULA_WORKER&, Tile<double>, double, std::byte*, double*);
template void divide_bidiagonal(TEGULA_WORKER&, Tile<double>, double, std::byte*, double*);
template void turn_left(TEGULA_WORKER&, Index, Tile<std::byte>, Tile<std::byte>);
template void flag_ratio_above(TEGULA_WORKER&, double, const double*, Index*);
template void report_dependence(TEGULA_WORKER&, double, const double*, Tile<double>, Index*);

}  // namespace tegula::kernels
