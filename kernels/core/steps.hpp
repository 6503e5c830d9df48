// Kernels whose items are independent are written once, as a step that a core calls in a loop and a GPU
// calls in each of its threads. kernels/cuda/steps.cuh has the GPU's loops.
#pragma once

#include "kernels/core/primitives.hpp"

#ifdef __CUDACC__
#define TEGULA_ANYWHERE __host__ __device__
#else
#define TEGULA_ANYWHERE
#endif

namespace tegula::kernels {

/// The rows of a column that fall to one call of a step.
struct Share {
  Index first;
  Index stride;
};

/// How many calls share a column.
constexpr Index shares(const Cpu& /*worker*/) { return 1; }
constexpr Index shares(const Cuda& /*worker*/) { return 256; }

/// Calls step(i) for each i below `count`.
template <class Step>
void for_each_index(Cpu& /*worker*/, Index count, const Step& step) {
  for (Index i = 0; i < count; ++i) step(i);
}

/// Calls step(j, share) for each share of each column.
template <class Step>
void for_each_column(Cpu& /*worker*/, Index cols, const Step& step) {
  for (Index j = 0; j < cols; ++j) step(j, Share{0, 1});
}

/// A GPU's thread that walks an array alone would wait for memory at every line.
TEGULA_ANYWHERE inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L1 [%0];" : : "l"(address));
#endif
}

/// 1 / x to the last bit but one, where both are normal numbers. A GPU's division has a branch for the
/// others, which keeps divisions from overlapping.
TEGULA_ANYWHERE inline double reciprocal(double x) {
#ifdef __CUDA_ARCH__
  double rough = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
  const double error = fma(-x, rough, 1.0);
  return fma(rough, fma(error, error, error), rough);
#else
  return 1 / x;
#endif
}

}  // namespace tegula::kernels
