// Bulge chasing as one persistent kernel. A block runs one sweep at a time, two steps behind the sweep
// before, and the band stays in the L2 cache. Sweeps are handed out in order to blocks that are already
// running, so a block waits only for running ones, however few of them the GPU has room for.
#include <climits>

#include "kernels/cuda/panels/small_entries.cuh"
#include "kernels/cuda/spectral/chaser.cuh"
#include "kernels/spectral/sweeps.hpp"

namespace tegula::kernels {
namespace {

constexpr int counter_spacing = 8;  ///< a 32-byte memory sector for each counter

/// `counters` has the number of sweeps that are taken, whether the band has a small entry, and then the steps
/// that each sweep has done.
template <class Step, class N, int b>
__global__ void __launch_bounds__(Step::warps* warp_size, 2)
    chase(N* band, int n, Range sweeps, Strided<N> left, Strided<N> right, int* counters) {
  __shared__ __align__(16) typename Step::Shared shared;
  __shared__ int ticket;
  constexpr Index ld = Step::ld;
  if ((counters[1] != 0) != Step::is_for_small_entries) return;
  Step chaser(shared);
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
      if (threadIdx.x == warp_size && done > 0) ptx::store_releasing(progress, done);
      while (threadIdx.x == 0 && ahead < done + 2) ahead = ptx::load_acquiring(progress - counter_spacing);
      __syncthreads();
      const auto kept = [&](Strided<N> reflectors) {
        return reflectors.data == nullptr ? nullptr : &reflectors(done * b, sweeps.size() - 1 - number);
      };
      chaser.step(band + top + (done == 0 ? sweep : top - b) * ld, band + top + top * ld, min(b, n - top),
                  done == 0 ? 1 : b, kept(left), kept(right));
      __syncthreads();
    }
    if (threadIdx.x == warp_size) ptx::store_releasing(progress, INT_MAX);
    // Shorter sweeps need fewer blocks, and two on one multiprocessor slow all the sweeps behind them.
    if (static_cast<int>(blockIdx.x) > (n - sweep) / (2 * b) + 1) return;
  }
}

template <bool is_hermitian, Scalar T>
void launch_chase(Cuda& worker, Range sweeps, Tile<T> band, Tile<T> left, Tile<T> right) {
  constexpr int b = band_width<T>;
  using Step = Chaser<Number<T>, b, is_hermitian, false>;
  using LiftingStep = Chaser<Number<T>, b, is_hermitian, true>;
  const Index bytes = chase_scratch_bytes(sweeps.size());
  auto* const counters = static_cast<int*>(allocate_scratch(worker, bytes));
  fill_bytes(worker, counters, 0, bytes);
  const Index at_once = ceil_div(band.cols - sweeps.begin, 2 * b) + 1;
  const auto blocks =
      static_cast<unsigned>(std::min<Index>({at_once, sweeps.size(), 4 * multiprocessors(worker)}));
  find_small_entry(worker, {}, band, counters + 1);
  for (const auto kernel : {chase<Step, Number<T>, b>, chase<LiftingStep, Number<T>, b>}) {
    launch(worker, {blocks, Step::warps * warp_size}, kernel, strided(band).data + Step::above,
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
