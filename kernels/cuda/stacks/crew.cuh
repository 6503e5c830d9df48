// The crews of a GPU, as kernels/stacks/lockstep.hpp describes them: some lanes of a warp, a thread block, or
// a cluster of blocks.
#pragma once

#include "kernels/cuda/stacks/lanes.cuh"

namespace tegula::kernels::stacks {

/// Calls visit(i) for the rows from `begin` to before `end` that leave `rank` when divided by `size`.
template <class Visit>
__device__ void for_own_rows(int rank, int size, int begin, int end, Visit visit) {
  int i = rank;
  if (i < begin) i += i + size >= begin ? size : (begin - i + size - 1) / size * size;
  for (; i < end; i += size) visit(i);
}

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
    auto& slots = dynamic_shared<Slots>();
    turn_ ^= 1;
    const auto joined = [&](const uint4* parts, int count) {
      V all[] = {*reinterpret_cast<const V*>(parts), *reinterpret_cast<const V*>(parts + 1)};
#pragma unroll
      for (int i = 2; i < Slots::most; ++i) {
        if (i < count) all[i % 2] = join(all[i % 2], *reinterpret_cast<const V*>(parts + i));
      }
      return join(all[0], all[1]);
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

  /// As Lanes::first_largest, for one block.
  template <class R>
  __device__ int first_largest(R own_size, int place) {
    const Lanes whole(warp_size);
    const uint4 best = whole.best_of(Lanes::claim(own_size, place));
    turn_ ^= 1;
    uint4* const slots = dynamic_shared<Slots>().of_warps[turn_];
    if (whole.rank == 0) slots[threadIdx.x / warp_size] = best;
    __syncthreads();
    return static_cast<int>(whole.best_of(slots[whole.rank & (size / warp_size - 1)]).z);
  }

  /// The thread's own warp, or the whole of a smaller crew.
  __device__ Lanes warp() const { return lanes_; }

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
    using Value = decltype(value_of(0, 0));
    constexpr int batch = sizeof(Value) > 8 ? 4 : 8;
    // A thread keeps to its row for as long as it can.
    const int bits = min(32 - __clz(max(rows - 1, 0)), __ffs(size) - 1);
    const int across = size >> bits;
    for (int i = rank & ((1 << bits) - 1); i < rows; i += 1 << bits) {
      for (int j = rank >> bits; j < cols; j += batch * across) {
        Value values[batch];
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          if (j + k * across < cols) values[k] = value_of(i, j + k * across);
        }
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          if (j + k * across < cols) store(i, j + k * across, values[k]);
        }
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
