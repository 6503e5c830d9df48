// Bulge chasing as one persistent kernel. A block runs one sweep at a time, two steps behind the sweep
// before, and the band stays in the L2 cache. Sweeps are handed out in order to blocks that are already
// running, so a block waits only for running ones, however few of them the GPU has room for.
#include <climits>

#include "kernels/cuda/reflector.cuh"

namespace tegula::kernels {
namespace {

constexpr int warps = 8;
constexpr int counter_spacing = 8;  ///< a sector for each counter

/// One step: the reflector before meets the bulge from the right, a new one clears the bulge's first column,
/// and it meets the diagonal block from both sides. A thread has the rows lane, lane + 32, … of both blocks,
/// and its warp's columns.
template <class N, int b>
class Chaser {
 public:
  static constexpr int rows = b / warp_size;
  static constexpr int cols = b / warps;

  struct Shared {
    N bulge_shares[warps][b];
    N diagonal_shares[warps + 1][b];
    N first_column[b];
    N spread[warps][2][b];  ///< for a warp to turn values by row into values by column
  };

  __device__ explicit Chaser(Shared& shared) : shared_(shared) {}

  /// `bulge` is height × width and `diagonal` height × height, with columns `ld` apart.
  __device__ void step(N* bulge, N* diagonal, int height, int width, N* kept) {
    load(bulge, diagonal, height, width);
    if (width == 1) forget();
    share_bulge_product();
    __syncthreads();
    const RealOf<N> beta = make_reflector();
    if (warp_ == 0 && kept != nullptr) {
      for_rows([&](int r, int i) {
        if (i < height) kept[i] = i == 0 ? tau_ : v_[r];
      });
    }
    share_diagonal_product();
    update_bulge(beta);
    for_entries([&](int r, int c, int i, int j) {
      if (i < height && j < width) bulge[i + j * ld] = bulge_[r][c];
    });
    __syncthreads();
    update_diagonal();
    for_entries([&](int r, int c, int i, int j) {
      if (i < height && j <= i)
        diagonal[i + j * ld] = i == j ? from_real<N>(real_part(diagonal_[r][c])) : diagonal_[r][c];
    });
  }

  static constexpr int ld = 2 * b - 1;  ///< that makes the band look like a full matrix

 private:
  template <class Visit>
  __device__ void for_rows(Visit visit) const {
#pragma unroll
    for (int r = 0; r < rows; ++r) visit(r, r * warp_size + lane_);
  }

  template <class Visit>
  __device__ void for_entries(Visit visit) const {
#pragma unroll
    for (int c = 0; c < cols; ++c) for_rows([&](int r, int i) { visit(r, c, i, warp_ * cols + c); });
  }

  __device__ N v_at(int j) const { return shared_.spread[warp_][0][j]; }

  __device__ void load(const N* bulge, const N* diagonal, int height, int width) {
    for_entries([&](int r, int c, int i, int j) {
      bulge_[r][c] = i < height && j < width ? load_fresh(bulge + i + j * ld) : zero<N>();
    });
    for_entries([&](int r, int c, int i, int j) {
      diagonal_[r][c] = i < height && j <= i ? load_fresh(diagonal + i + j * ld) : zero<N>();
    });
  }

  /// A sweep's first step has no reflector before it.
  __device__ void forget() {
    tau_ = zero<N>();
    for_rows([&](int /*r*/, int i) { shared_.spread[warp_][0][i] = zero<N>(); });
    __syncwarp();
  }

  __device__ void share_bulge_product() {
    N sums[rows];
    for_rows([&](int r, int /*i*/) { sums[r] = zero<N>(); });
    for_entries(
        [&](int r, int c, int /*i*/, int j) { sums[r] = add_product(sums[r], bulge_[r][c], v_at(j)); });
    for_rows([&](int r, int i) {
      shared_.bulge_shares[warp_][i] = sums[r];
      if (warp_ == 0) shared_.first_column[i] = bulge_[r][0];
    });
  }

  /// Finishes the old reflector and makes the new one. Each warp does so for itself, which saves a barrier.
  __device__ RealOf<N> make_reflector() {
    N y[rows];
    RealOf<N> squares = 0;
    for_rows([&](int r, int i) {
      y[r] = tau_ * sum_of<warps>(shared_.bulge_shares, i);
      v_[r] = shared_.first_column[i] - y[r];
      if (i > 0) squares += real_part(conj(v_[r]) * v_[r]);
    });
    squares = warp_sum(squares);
    for_entries([&](int r, int c, int /*i*/, int j) {
      bulge_[r][c] = subtract_product(bulge_[r][c], y[r], conj(v_at(j)));
    });
    const Reflector<N> h(from_lane(v_[0], 0), squares);
    tau_ = h.tau;
    __syncwarp();
    for_rows([&](int r, int i) {
      shared_.spread[warp_][0][i] = v_[r] = i == 0 ? from_real<N>(1) : h.scale * v_[r];
    });
    __syncwarp();
    return h.beta;
  }

  /// Also leaves vᴴ times the bulge in the second spread.
  __device__ void share_diagonal_product() {
    N by_row[rows];
    N by_column[2 * cols];
#pragma unroll
    for (N& sum : by_column) sum = zero<N>();
    for_rows([&](int r, int /*i*/) { by_row[r] = zero<N>(); });
    for_entries([&](int r, int c, int i, int j) {
      by_row[r] = add_product(by_row[r], diagonal_[r][c], v_at(j));
      by_column[c] = add_product(by_column[c], conj(v_[r]), bulge_[r][c]);
      by_column[cols + c] =
          add_product(by_column[cols + c], conj(diagonal_[r][c]), i == j ? zero<N>() : v_[r]);
    });
    for_rows([&](int r, int i) { shared_.diagonal_shares[warp_][i] = by_row[r]; });
    const N sum = warp_sums<2 * cols>(by_column);
    constexpr int run = warp_size / (2 * cols);
    N* const sums = lane_ < warp_size / 2 ? shared_.spread[warp_][1] : shared_.diagonal_shares[warps];
    if (lane_ % run == 0) sums[warp_ * cols + lane_ / run % cols] = sum;
    __syncwarp();
  }

  __device__ void update_bulge(RealOf<N> beta) {
    N scaled[rows];
    for_rows([&](int r, int /*i*/) { scaled[r] = conj(tau_) * v_[r]; });
    for_entries([&](int r, int c, int i, int j) {
      bulge_[r][c] = subtract_product(bulge_[r][c], scaled[r], shared_.spread[warp_][1][j]);
      if (j == 0) bulge_[r][c] = from_real<N>(i == 0 ? beta : 0);
    });
  }

  __device__ void update_diagonal() {
    N w[rows];
    RealOf<N> form = 0;  // vᴴ D v
    for_rows([&](int r, int i) {
      w[r] = sum_of<warps + 1>(shared_.diagonal_shares, i);
      form += real_part(conj(v_[r]) * w[r]);
    });
    const RealOf<N> factor = real_part(conj(tau_) * tau_) * warp_sum(form) / 2;
    for_rows([&](int r, int i) { shared_.spread[warp_][1][i] = w[r] = tau_ * w[r] - factor * v_[r]; });
    __syncwarp();
    for_entries([&](int r, int c, int /*i*/, int j) {
      diagonal_[r][c] = subtract_product(
          subtract_product(diagonal_[r][c], v_[r], conj(shared_.spread[warp_][1][j])), w[r], conj(v_at(j)));
    });
  }

  template <int count>
  __device__ static N sum_of(const N (*shares)[b], int i) {
    if constexpr (count == 1) {
      return shares[0][i];
    } else {
      return sum_of<count / 2>(shares, i) + sum_of<count - count / 2>(shares + count / 2, i);
    }
  }

  Shared& shared_;
  const int lane_ = static_cast<int>(threadIdx.x) % warp_size;
  const int warp_ = static_cast<int>(threadIdx.x) / warp_size;
  N bulge_[rows][cols];
  N diagonal_[rows][cols];  ///< its lower triangle
  N v_[rows];
  N tau_;
};

__device__ int load_acquiring(const int* address) {
  int value = 0;
  asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
  return value;
}

__device__ void store_releasing(const int* address, int value) {
  asm volatile("st.release.gpu.s32 [%0], %1;" : : "l"(address), "r"(value) : "memory");
}

/// `counters` has the number of sweeps that are taken, and then the steps that each has done.
template <class N, int b>
__global__ void __launch_bounds__(warps* warp_size, 2)
    chase(N* band, int n, Range sweeps, Strided<N> reflectors, int* counters) {
  __shared__ __align__(16) typename Chaser<N, b>::Shared shared;
  __shared__ int ticket;
  constexpr Index ld = Chaser<N, b>::ld;
  Chaser<N, b> chaser(shared);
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
      N* const kept =
          reflectors.data == nullptr ? nullptr : &reflectors(done * b, sweeps.size() - 1 - number);
      chaser.step(band + top + (done == 0 ? sweep : top - b) * ld, band + top + top * ld, min(b, n - top),
                  done == 0 ? 1 : b, kept);
      __syncthreads();
    }
    if (threadIdx.x == warp_size) store_releasing(progress, INT_MAX);
  }
}

}  // namespace

template <Scalar T>
void chase_bulges(Cuda& worker, Range sweeps, Tile<T> band, Tile<T> reflectors) {
  constexpr int b = band_width<T>;
  const Index bytes = chase_scratch_bytes(sweeps.size());
  auto* const counters = static_cast<int*>(allocate_scratch(worker, bytes));
  check(cudaMemsetAsync(counters, 0, bytes, worker.stream()), "clearing a workspace");
  const Index at_once = ceil_div(band.cols - sweeps.begin, 2 * b) + 1;
  const auto blocks =
      static_cast<unsigned>(std::min<Index>({at_once, sweeps.size(), 4 * worker.multiprocessors()}));
  launch(worker, {blocks, warps * warp_size}, chase<Number<T>, b>, strided(band).data,
         static_cast<int>(band.cols), sweeps, strided(reflectors), counters);
}

#define INSTANTIATE(T) template void chase_bulges(Cuda&, Range, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
