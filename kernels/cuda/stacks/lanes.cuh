// What the lanes of one warp do together, as a small crew or as a group of a larger one.
#pragma once

#include <climits>

#include "kernels/cuda/core/device.cuh"
#include "kernels/stacks/crews.hpp"

namespace tegula::kernels::stacks {

/// The entries that one instruction loads.
template <class N>
struct alignas(16) Run {
  static constexpr int size = 16 / sizeof(N);

  N entries[size];
};

template <class N>
__device__ Run<N> load_run(const N* first) {
  return std::bit_cast<Run<N>>(*reinterpret_cast<const uint4*>(first));
}

template <class N>
__device__ void store_run(N* first, Run<N> run) {
  *reinterpret_cast<uint4*>(first) = std::bit_cast<uint4>(run);
}

/// Neighbouring lanes of a warp. Their number is a power of two.
struct Lanes {
  __device__ explicit Lanes(int count)
      : rank(static_cast<int>(threadIdx.x) & (count - 1)),
        size(count),
        mask(all_lanes >> (warp_size - count) << (threadIdx.x % warp_size - rank)) {}

  /// Calls work(mask). Exchanges are much faster where that is a constant.
  template <class Work>
  __device__ auto with_mask(Work work) const {
    return size == warp_size ? work(all_lanes) : work(mask);
  }

  __device__ void sync() const {
    with_mask([](unsigned lanes) { __syncwarp(lanes); });
  }

  template <class R>
  __device__ R from(int other, R x) const {
    return with_mask([&](unsigned lanes) { return __shfl_sync(lanes, x, other, size); });
  }

  template <class V, class Join>
  __device__ V reduce(V x, Join join) const {
    const auto exchange_across = [&](unsigned lanes, int bit) {
      auto words = std::bit_cast<std::array<unsigned, sizeof(V) / sizeof(unsigned)>>(x);
#pragma unroll
      for (unsigned& word : words) word = __shfl_xor_sync(lanes, word, bit);
      x = join(x, std::bit_cast<V>(words));
    };
    if (size == warp_size) {
      __syncwarp();
#pragma unroll
      for (int bit = warp_size / 2; bit > 0; bit /= 2) exchange_across(all_lanes, bit);
    } else {
      __syncwarp(mask);
#pragma unroll 1
      for (int bit = size / 2; bit > 0; bit /= 2) exchange_across(mask, bit);
    }
    return x;
  }

  /// The least `place` among those with the largest size. Sizes that are not negative are ordered as their
  /// bits are. Returns those, and the place.
  __device__ uint4 best_of(uint4 own) const {
    return with_mask([&](unsigned lanes) {
      __syncwarp(lanes);
      const unsigned high = __reduce_max_sync(lanes, own.x);
      const unsigned low = __reduce_max_sync(lanes, own.x == high ? own.y : 0);
      return uint4{high, low, __reduce_min_sync(lanes, own.x == high && own.y == low ? own.z : INT_MAX), 0};
    });
  }

  template <class R>
  __device__ static uint4 claim(R size, int place) {
    std::array<unsigned, 2> bits{};
    if constexpr (std::same_as<R, float>) {
      bits[1] = std::bit_cast<unsigned>(size);
    } else {
      bits = std::bit_cast<decltype(bits)>(size);
    }
    return {bits[1], bits[0], static_cast<unsigned>(place), 0};
  }

  template <class R>
  __device__ int first_largest(R own_size, int place) const {
    return static_cast<int>(best_of(claim(own_size, place)).z);
  }

  template <class Visit>
  __device__ void for_rows(int begin, int end, Visit visit) const {
#pragma unroll 4
    for (int i = begin + ((rank - begin) & (size - 1)); i < end; i += size) visit(i);
  }

  int rank;
  int size;
  unsigned mask;
};

}  // namespace tegula::kernels::stacks
