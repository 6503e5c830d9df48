// A kernel whose items are independent is written once for cores and GPUs, as steps. A step is a struct that
// holds its arguments, with a call operator that does one item. A core calls it in a loop, and a GPU calls it
// in each thread of a grid. kernels/cuda/steps.cu compiles the grids, so a new step must be listed there.
#pragma once

#include <bit>
#include <cmath>

#include "kernels/core/anywhere.hpp"
#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

/// The rows of a column that fall to one call of a step: first, first + stride, and so on.
struct Share {
  Index first;
  Index stride;
};

/// How many calls share a column.
constexpr Index shares(const Cpu& /*worker*/) { return 1; }
constexpr Index shares(const Cuda& /*worker*/) { return 256; }

/// The calls that share a long item: neighbouring threads of a GPU, or one call on a core. All members of a
/// team must make each call below.
struct Team {
  static constexpr int size_on_gpus = 16;
#ifdef __CUDA_ARCH__
  static constexpr int size = size_on_gpus;
  const int member = static_cast<int>(threadIdx.x) % size;

  /// The x of another member.
  __device__ double from(int other, double x) const { return __shfl_sync(lanes(), x, other, size); }

  /// A bit for each member that says yes. It also orders the members' accesses to memory.
  __device__ unsigned poll(bool yes) const {
    __syncwarp(lanes());
    return (__ballot_sync(lanes(), yes) & lanes()) >> first_lane();
  }

  __device__ static unsigned first_lane() { return threadIdx.x % 32 / size * size; }
  __device__ static unsigned lanes() { return ((1U << size) - 1) << first_lane(); }
#else
  static constexpr int size = 1;
  int member = 0;

  double from(int other, double x) const { return other == member ? x : 0; }
  unsigned poll(bool yes) const { return (yes ? 1U : 0U) << member; }
#endif

  /// All members get the same bits.
  TEGULA_ANYWHERE double sum(double x) const {
    for (int bit = size / 2; bit > 0; bit /= 2) x += from(member ^ bit, x);
    return x;
  }

  TEGULA_ANYWHERE double max(double x) const {
    for (int bit = size / 2; bit > 0; bit /= 2) x = fmax(x, from(member ^ bit, x));
    return x;
  }

  TEGULA_ANYWHERE double product(double x) const {
    for (int bit = size / 2; bit > 0; bit /= 2) x *= from(member ^ bit, x);
    return x;
  }
};

/// A team of one, also on a GPU. That is less work where the items are many or short.
struct Solo {
  static constexpr int size = 1;
  static constexpr int member = 0;

  static constexpr double from(int other, double x) { return other == 0 ? x : 0; }
  static constexpr unsigned poll(bool yes) { return yes ? 1 : 0; }
  static constexpr double sum(double x) { return x; }
  static constexpr double product(double x) { return x; }
};

/// A step that also serves stacks has a method move(), which applies this to each of its addresses. They are
/// then those of another matrix's arrays.
struct Shift {
  Index bytes;

  template <class... Item>
  TEGULA_ANYWHERE void operator()(Item*&... addresses) const {
    ((addresses =
          reinterpret_cast<Item*>(const_cast<char*>(reinterpret_cast<const char*>(addresses)) + bytes)),
     ...);
  }
};

// For the results of a poll.

TEGULA_ANYWHERE inline unsigned bits_below(int member) { return (1U << member) - 1; }

TEGULA_ANYWHERE inline int count_bits(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return std::popcount(bits);
#endif
}

TEGULA_ANYWHERE inline int highest_bit(unsigned bits) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(bits));
#else
  return 31 - std::countl_zero(bits);
#endif
}

/// Calls step(i) for each i below `count`.
template <class Step>
void for_each_index(Cpu& /*worker*/, Index count, const Step& step) {
  for (Index i = 0; i < count; ++i) step(i);
}
template <class Step>
void for_each_index(Cuda& worker, Index count, const Step& step);

/// Calls step(i, team) in each member of a team for each i.
template <class Step>
void for_each_team(Cpu& /*worker*/, Index count, const Step& step) {
  for (Index i = 0; i < count; ++i) step(i, Team{});
}
template <class Step>
void for_each_team(Cuda& worker, Index count, const Step& step);

/// Calls step(j, share) for each share of each column.
template <class Step>
void for_each_column(Cpu& /*worker*/, Index cols, const Step& step) {
  for (Index j = 0; j < cols; ++j) step(j, Share{0, 1});
}
template <class Step>
void for_each_column(Cuda& worker, Index cols, const Step& step);

#ifdef __CUDACC__
namespace ptx {  // defined in kernels/cuda/ptx.cuh
__device__ inline void prefetch(const void* address);
__device__ inline double rough_reciprocal(double x);
__device__ inline double rough_reciprocal_root(double x);
}  // namespace ptx
#endif

/// Starts to load an address. A GPU's thread that walks an array alone would otherwise wait at every cache
/// line.
TEGULA_ANYWHERE inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  ptx::prefetch(address);
#endif
}

/// 1 / x to the last bit but one, where both are normal numbers. A GPU's division has a branch for the
/// others, which keeps divisions from overlapping.
TEGULA_ANYWHERE inline double reciprocal(double x) {
#ifdef __CUDA_ARCH__
  const double rough = ptx::rough_reciprocal(x);
  const double error = fma(-x, rough, 1.0);
  return fma(rough, fma(error, error, error), rough);
#else
  return 1 / x;
#endif
}

/// 1 / √x to the last bit but one, for a normal x.
TEGULA_ANYWHERE inline double normal_reciprocal_root(double x) {
#ifdef __CUDA_ARCH__
  const double rough = ptx::rough_reciprocal_root(x);
  const double error = fma(-x * rough, rough, 1.0);
  return fma(rough * error, fma(error, 0.375, 0.5), rough);
#else
  return 1 / std::sqrt(x);
#endif
}

}  // namespace tegula::kernels
