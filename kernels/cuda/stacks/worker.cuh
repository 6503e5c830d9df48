// Stacks on a GPU: how large a step's crews are, and the grid that runs them.
#pragma once

#include "kernels/cuda/stacks/latrd.cuh"
#include "kernels/cuda/stacks/leaves.cuh"

namespace tegula::kernels::stacks {

struct Crews {
  Lockstep::Arenas arenas;
  unsigned count;
  unsigned pieces;
  int threads;  ///< of a crew in one block
  int blocks;   ///< of a crew
  int room;
};

template <int threads, class Step>
__global__ void __launch_bounds__(threads)
    run_crews(const __grid_constant__ Crews crews, const __grid_constant__ Step step) {
  const bool is_block = crews.threads > warp_size;
  const int bits = __ffs(crews.threads) - 1;
  const unsigned in_block = is_block ? 0 : threadIdx.x >> bits;
  const unsigned number = is_block ? blockIdx.x / crews.blocks : blockIdx.x * (blockDim.x >> bits) + in_block;
  if (number >= crews.count) return;
  const unsigned member = number / crews.pieces;
  std::byte* const room = &dynamic_shared<std::byte>() + (is_block ? sizeof(Slots) : in_block * crews.room);
  GpuCrew crew({member,
                static_cast<int>(number - member * crews.pieces),
                {member * crews.arenas.stride},
                crews.arenas.info + member,
                room,
                crews.room},
               crews.threads, crews.blocks);
  step(crew);
}

class OnGpu : public Lockstep {
 public:
  using Crew = GpuCrew;
  static constexpr bool is_core = false;

  OnGpu(Cuda& lane, Arenas arenas)
      : Lockstep(arenas, true, max_shared_bytes(lane) - Index{sizeof(Slots)}), lane_(lane) {}

  template <int threads = most_threads, class Step>
  void for_each_crew(const Staffing& staffing, Step step) {
    launch_crews(staffing, reinterpret_cast<const void*>(run_crews<threads, Step>), &step);
  }

  template <class N>
  void multiply(RealOf<N> alpha, Factor<N> a, Factor<N> b, RealOf<N> beta, Plain<N> c) {
    blas_gemms<ScalarOf<N>>(lane_, count(), arenas().stride / Index{sizeof(N)}, alpha, tile_of(a), tile_of(b),
                            beta, tile_of<N>(c));
  }

 private:
  /// Two blocks share a multiprocessor where they can, so that one member's loads go on while the other waits
  /// at a barrier. Clusters must all run at once, or the last would run alone.
  void share_gpu(int wanted, const void* kernel, Crews& crews) const {
    constexpr int usual = most_threads / 2;
    constexpr int portable_blocks = 8;
    const auto share =
        static_cast<int>(std::min<Index>(multiprocessors(lane_) * most_threads / crews.count, wanted));
    crews.threads = std::min(crews.threads, share >= usual ? usual : usual / 2);
    if (share < 2 * usual) return;
    crews.threads = most_threads;
    int best = most_threads - 1;
    for (const int threads : {usual, most_threads}) {
      for (int blocks = std::min(share / threads, threads == usual ? portable_blocks : Slots::most);
           blocks > 1 && blocks * threads > best; --blocks) {
        const Grid grid{.blocks = {},
                        .threads = static_cast<unsigned>(threads),
                        .shared_bytes = sizeof(Slots),
                        .cluster = static_cast<unsigned>(blocks)};
        if (resident_clusters(lane_, grid, kernel) < Index{crews.count}) continue;
        crews.threads = threads;
        crews.blocks = blocks;
        best = blocks * threads;
      }
    }
  }

  void launch_crews(const Staffing& staffing, const void* kernel, void* step) const {
    constexpr int small_crews_threads = 64;  // in a block, which are few so that they spread out
    constexpr int small_crews_room = 32 << 10;
    if (staffing.pieces == 0) return;
    const auto wanted = static_cast<unsigned>(std::clamp(staffing.threads, 1, most_threads));
    Crews crews{arenas(),
                static_cast<unsigned>(count() * staffing.pieces),
                static_cast<unsigned>(staffing.pieces),
                static_cast<int>(std::bit_ceil(wanted)),
                1,
                static_cast<int>(staffing.room)};
    Grid grid;
    if (crews.threads > warp_size) {
      if (staffing.fills_gpu) share_gpu(staffing.threads, kernel, crews);
      grid = {crews.count * crews.blocks, static_cast<unsigned>(crews.threads), false,
              crews.room + int{sizeof(Slots)}, static_cast<unsigned>(crews.blocks > 1 ? crews.blocks : 0)};
    } else {
      const int together =
          std::clamp(small_crews_room / std::max(crews.room, 1), 1, small_crews_threads / crews.threads);
      grid = {static_cast<unsigned>(ceil_div(crews.count, together)),
              static_cast<unsigned>(together * crews.threads), false, together * crews.room};
    }
    std::array<void*, 2> arguments{&crews, step};
    launch_untyped(lane_, grid, kernel, arguments.data());
  }

  Cuda& lane_;
};

}  // namespace tegula::kernels::stacks
