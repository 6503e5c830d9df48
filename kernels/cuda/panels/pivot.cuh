// Choosing a pivot among the lanes of a warp, and dividing by it.
#pragma once

#include <climits>

#include "kernels/cuda/core/device.cuh"

namespace tegula::kernels {

/// The position of a row that is out of the running.
inline constexpr int nowhere = INT_MAX;

/// A row's claim to be the pivot. The bits of a modulus order as the modulus does, with NaN above all, so
/// some row always wins.
struct alignas(16) Claim {
  unsigned long long size;
  int position;

  __device__ bool beats(Claim other) const {
    return size != other.size ? size > other.size : position < other.position;
  }
};

template <class N>
__device__ Claim claim_of(N x, int position) {
  const auto bits = static_cast<unsigned long long>(__double_as_longlong(static_cast<double>(abs1(x))));
  return {position == nowhere ? 0 : bits & ~(1ULL << 63), position};
}

/// The lane whose claim beats all others of the warp.
__device__ inline int lane_with_best(Claim own) {
  const auto high = static_cast<unsigned>(own.size >> 32);
  bool leads = high == __reduce_max_sync(all_lanes, high);
  unsigned leaders = __ballot_sync(all_lanes, leads);
  if (__popc(leaders) > 1) {
    const unsigned low = leads ? static_cast<unsigned>(own.size) : 0;
    leads = low == __reduce_max_sync(all_lanes, low) && leads;
    const int first = __reduce_min_sync(all_lanes, leads ? own.position : nowhere);
    leaders = __ballot_sync(all_lanes, leads && own.position == first);
  }
  return __ffs(static_cast<int>(leaders)) - 1;
}

/// The index of the best of claim_at(0) to claim_at(count - 1), for every lane of the warp.
template <class ClaimAt>
__device__ int best_among(int count, ClaimAt claim_at) {
  int index = static_cast<int>(threadIdx.x) % warp_size;
  Claim best = index < count ? claim_at(index) : Claim{0, nowhere};
  if (count <= warp_size) return lane_with_best(best);
#pragma unroll 1
  for (int i = index + warp_size; i < count; i += warp_size) {
    if (const Claim claim = claim_at(i); claim.beats(best)) {
      best = claim;
      index = i;
    }
  }
  return __shfl_sync(all_lanes, index, lane_with_best(best));
}

/// Where a kernel reports, as kernels/panels/getrf.hpp describes.
struct Pivoting {
  Index* pivots;
  Index origin;
  Index* info;

  template <class N>
  __device__ void note(int col, int position, N pivot) const {
    pivots[col] = origin + position + 1;
    if (abs1(pivot) == 0 && *info == 0) *info = origin + col + 1;
  }
};

template <std::floating_point R>
__device__ R negated_reciprocal_of(R x) {
  return -1 / x;
}
template <class R>
__device__ Complex<R> negated_reciprocal_of(Complex<R> x) {
  const R inverse = 1 / (x.re * x.re + x.im * x.im);
  return {-x.re * inverse, x.im * inverse};
}

/// Division is slow. Well within range, a product with the reciprocal and one correction are as accurate.
template <class N, int count>
__device__ void divide(N (&x)[count], N pivot) {
  constexpr decltype(abs1(pivot)) bound = sizeof(abs1(pivot)) > 4 ? 0x1p500 : 0x1p60;
  if (abs1(pivot) > 1 / bound && abs1(pivot) < bound) {
    const N negated_reciprocal = negated_reciprocal_of(pivot);
#pragma unroll
    for (N& entry : x) {
      const N rough = subtract_product(from_real<N>(0), entry, negated_reciprocal);
      entry = subtract_product(rough, subtract_product(entry, rough, pivot), negated_reciprocal);
    }
  } else if (abs1(pivot) != 0) {
#pragma unroll
    for (N& entry : x) entry = quotient(entry, pivot);
  }
}

}  // namespace tegula::kernels
