// Bulge chasing as one persistent kernel. A block runs one sweep at a time, two steps behind the sweep
// before, and the band stays in the L2 cache. Sweeps are handed out in order to blocks that are already
// running, so a block waits only for running ones, however few of them the GPU has room for.
#include <climits>

#include "kernels/cuda/chaser.cuh"
#include "kernels/cuda/small_entries.cuh"

namespace tegula::kernels {
namespace {

constexpr int counter_spacing = 8;  ///< a sector for each counter

__device__ int load_acquiring(const int* address) {
  int value = 0;
  asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
  return value;
}

__device__ void store_releasing(const int* address, int value) {
  asm volatile("st.release.gpu.s32 [%0], %1;" : : "l"(address), "r"(value) : "memory");
}

/// `counters` has the number of sweeps that are taken, whether the band has a small entry, and then the steps
/// that each sweep has done.
template <class Block, class N, int b>
__global__ void __launch_bounds__(Block::warps* warp_size, 2)
    chase(N* band, int n, Range sweeps, Strided<N> left, Strided<N> right, int* counters) {
  __shared__ __align__(16) typename Block::Shared shared;
  __shared__ int ticket;
  constexpr Index ld = Block::ld;
  if ((counters[1] != 0) != Block::is_for_small_entries) return;
  Block chaser(shared);
  while (true) {
    if (threadIdx.x == 0) ticket = atomicAdd(counters, 1);
    __syncthreads();
    const int number = ticket;
    if (number >= sweeps.size()) return;
    const int sweep = static_cast<int>(sweeps.begin) + number;
    int* const progress = counters + (number + 1) * counter_spacing;
    int ahead = number == 0 ? INT_MAX : 0;
    for (int top = sweep + 1, done = 0; top < n; top += b, ++done) {
      // One thread announces the last step while another waits for the next.
      if (threadIdx.x == warp_size && done > 0) store_releasing(progress, done);
      while (threadIdx.x == 0 && ahead < done + 2) ahead = load_acquiring(progress - counter_spacing);
      __syncthreads();
      const auto kept = [&](Strided<N> reflectors) {
        return reflectors.data == nullptr ? nullptr : &reflectors(done * b, sweeps.size() - 1 - number);
      };
      chaser.step(band + top + (done == 0 ? sweep : top - b) * ld, band + top + top * ld, min(b, n - top),
                  done == 0 ? 1 : b, kept(left), kept(right));
      __syncthreads();
    }
    if (threadIdx.x == warp_size) store_releasing(progress, INT_MAX);
  }
}

template <bool is_hermitian, Scalar T>
void launch_chase(Cuda& worker, Range sweeps, Tile<T> band, Tile<T> left, Tile<T> right) {
  constexpr int b = band_width<T>;
  using Block = Chaser<Number<T>, b, is_hermitian, false>;
  using LiftingBlock = Chaser<Number<T>, b, is_hermitian, true>;
  const Index bytes = chase_scratch_bytes(sweeps.size());
  auto* const counters = static_cast<int*>(allocate_scratch(worker, bytes));
  check(cudaMemsetAsync(counters, 0, bytes, worker.stream()), "clearing a workspace");
  const Index at_once = ceil_div(band.cols - sweeps.begin, 2 * b) + 1;
  const auto blocks =
      static_cast<unsigned>(std::min<Index>({at_once, sweeps.size(), 4 * worker.multiprocessors()}));
  find_small_entry(worker, {}, band, counters + 1);
  for (const auto kernel : {chase<Block, Number<T>, b>, chase<LiftingBlock, Number<T>, b>}) {
    launch(worker, {blocks, Block::warps * warp_size}, kernel, strided(band).data + Block::above,
           static_cast<int>(band.cols), sweeps, strided(left), strided(right), counters);
  }
}

}  // namespace

template <Scalar T>
void chase_bulges(Cuda& worker, Range sweeps, Tile<T> band, Tile<T> reflectors) {
  launch_chase<true>(worker, sweeps, band, reflectors, {});
}

template <Scalar T>
void chase_to_bidiagonal(Cuda& worker, Range sweeps, Tile<T> band, Tile<T> left, Tile<T> right) {
  launch_chase<false>(worker, sweeps, band, left, right);
}

#define INSTANTIATE(T)                                        \
  template void chase_bulges(Cuda&, Range, Tile<T>, Tile<T>); \
  template void chase_to_bidiagonal(Cuda&, Range, Tile<T>, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
