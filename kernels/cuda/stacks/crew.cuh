// The crews of a GPU, as kernels/stacks/lockstep.hpp describes them: some lanes of a warp, a thread block, or
// a cluster of blocks.
#pragma once

#include "kernels/cuda/core/device.cuh"
#include "kernels/stacks/crews.hpp"

namespace tegula::kernels::stacks {

/// Calls visit(i) for the rows from `begin` to before `end` that leave `rank` when divided by `size`.
template <class Visit>
__device__ void for_own_rows(int rank, int size, int begin, int end, Visit visit) {
  int i = rank;
  if (i < begin) i += i + size >= begin ? size : (begin - i + size - 1) / size * size;
  for (; i < end; i += size) visit(i);
}

/// Neighbouring lanes of a warp. Their number is a power of two.
struct Lanes {
  __device__ explicit Lanes(int count)
      : rank(static_cast<int>(threadIdx.x) & (count - 1)),
        size(count),
        mask(all_lanes >> (warp_size - count) << (threadIdx.x % warp_size - rank)) {}

  __device__ void sync() const { __syncwarp(mask); }

  template <class V, class Join>
  __device__ V reduce(V x, Join join) const {
    using Words = std::array<unsigned, sizeof(V) / sizeof(unsigned)>;
    sync();
    for (int bit = size / 2; bit > 0; bit /= 2) {
      auto words = std::bit_cast<Words>(x);
#pragma unroll
      for (unsigned& word : words) word = __shfl_xor_sync(mask, word, bit);
      x = join(x, std::bit_cast<V>(words));
    }
    return x;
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

/// Where the warps of a block, and the blocks of a cluster, leave their parts of a reduction. Two sets take
/// turns, so that one barrier is enough.
struct Slots {
  static constexpr int most = 16;

  uint4 of_warps[2][most];
  uint4 of_blocks[2][most];
};

/// A crew of more than a warp is one or more whole blocks. Its warps are dealt out to them in turn.
class GpuCrew : public Post {
 public:
  using Group = Lanes;
  static constexpr bool is_core = false;

  __device__ GpuCrew(const Post& post, int threads, int blocks)
      : Post(post),
        size(threads * blocks),
        lanes_(min(threads, warp_size)),
        blocks_(blocks),
        block_(static_cast<int>(blockIdx.x % blocks)) {
    const int warp = static_cast<int>(threadIdx.x) / warp_size;
    rank = size <= warp_size ? lanes_.rank : (warp * blocks + block_) * warp_size + lanes_.rank;
    if (blocks > 1) sync();  // no block may write to one that has not started
  }

  __device__ void sync() const {
#if __CUDA_ARCH__ >= 900
    if (blocks_ > 1) return ptx::sync_cluster();
#endif
    size <= warp_size ? lanes_.sync() : __syncthreads();
  }

  template <class V, class Join>
  __device__ V reduce(V x, Join join) {
    x = lanes_.reduce(x, join);
    if (size <= warp_size) return x;
    Slots& slots = dynamic_shared<Slots>();
    turn_ ^= 1;
    const auto joined = [&](const uint4* parts, int count) {
      V all = *reinterpret_cast<const V*>(parts);
      for (int i = 1; i < count; ++i) all = join(all, *reinterpret_cast<const V*>(parts + i));
      return all;
    };
    if (lanes_.rank == 0) *reinterpret_cast<V*>(&slots.of_warps[turn_][threadIdx.x / warp_size]) = x;
    __syncthreads();
    x = joined(slots.of_warps[turn_], static_cast<int>(blockDim.x) / warp_size);
#if __CUDA_ARCH__ >= 900
    if (blocks_ == 1) return x;
    if (threadIdx.x < blocks_)
      *static_cast<V*>(__cluster_map_shared_rank(&slots.of_blocks[turn_][block_], threadIdx.x)) = x;
    ptx::sync_cluster();
    x = joined(slots.of_blocks[turn_], blocks_);
#endif
    return x;
  }

  template <class Visit>
  __device__ void for_rows(int begin, int end, Visit visit) const {
    for_own_rows(rank, size, begin, end, visit);
  }

  /// The groups are as wide as leaves one for each column, and at least `narrowest` if the crew is.
  template <class Visit>
  __device__ void for_columns(int count, Visit visit, int narrowest = 1) const {
    int width = lanes_.size;
    while (width > narrowest && width * count > size) width /= 2;
    Lanes group(width);
    const int bits = __ffs(width) - 1;
    for (int j = rank >> bits; j < count; j += size >> bits) visit(group, j);
  }

  /// Each thread loads several entries before it stores any, so that the loads overlap.
  template <class ValueOf, class Store>
  __device__ void transfer(int rows, int cols, ValueOf value_of, Store store) const {
    constexpr int batch = 4;
    if (rows == 0) return;
    const int down = size % rows;
    const int across = size / rows;
    int i = rank % rows;
    for (int j = rank / rows; j < cols;) {
      decltype(value_of(0, 0)) values[batch];
      int2 places[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        places[k] = {i, j};
        if (j < cols) values[k] = value_of(i, j);
        i += down;
        j += across + (i >= rows ? 1 : 0);
        i -= i >= rows ? rows : 0;
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (places[k].y < cols) store(places[k].x, places[k].y, values[k]);
      }
    }
  }

  int rank;
  int size;

 private:
  Lanes lanes_;
  int blocks_;
  int block_;
  int turn_ = 0;
};

}  // namespace tegula::kernels::stacks
