// Forward substitution for a few columns, in one kernel. A thread block has 64 rows of one column. It
// subtracts the products with the rows above as other blocks finish them, and then substitutes in its own
// triangle. Rows are handed out in order to blocks that are already running, so a block waits only for
// running ones.
#include "kernels/core/trsv.hpp"
#include "kernels/cuda/core/divisor.cuh"

namespace tegula::kernels {
namespace {

constexpr int height = 2 * warp_size;
constexpr int shares = 4;  ///< the threads that share a row, each with some columns of each square
constexpr int share_width = height / shares;

template <class N>
struct Shared {
  N triangle[height][height];  ///< by columns
  N sums[shares][height];
  Divisor<N> diagonal[height];
  int ticket;
};

/// One warp's substitution, with two rows in each lane.
template <class N>
__device__ void substitute(const Shared<N>& shared, bool unit, int lane, N (&x)[2]) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
#pragma unroll 8
    for (int own = 0; own < warp_size; ++own) {
      const int k = half * warp_size + own;
      N solved = from_lane(x[half], own);
      if (!unit) solved = shared.diagonal[k].divide(solved);
      if (lane == own) x[half] = solved;
      if (lane > own)
        x[half] = subtract_product(x[half], shared.triangle[k][half * warp_size + lane], solved);
      if (half == 0) x[1] = subtract_product(x[1], shared.triangle[k][warp_size + lane], solved);
    }
  }
}

/// `counters` has the tickets drawn, and then for each column its blocks of rows that are solved. With
/// `flip`, L is conjugated.
template <class N>
__global__ void __launch_bounds__(height* shares)
    solve_rows(bool unit, bool flip, Strided<N> l, Strided<N> b, int* counters) {
  auto& shared = dynamic_shared<Shared<N>>();
  if (threadIdx.x == 0) shared.ticket = atomicAdd(counters, 1);
  __syncthreads();
  const int own = shared.ticket / static_cast<int>(b.cols);
  const int col = shared.ticket % static_cast<int>(b.cols);
  int* const solved = counters + 1 + col;
  const int i = static_cast<int>(threadIdx.x) % height;
  const int share = static_cast<int>(threadIdx.x) / height;
  const Index top = Index{own} * height;
  const bool exists = top + i < l.rows;  // past its last row, L continues as the identity
  const auto entry = [&](Index k, bool is_stored) {
    return is_stored ? conjugate_if(flip, l(top + i, k)) : zero<N>();
  };

#pragma unroll
  for (int j = 0; j < share_width; ++j) {
    const int k = share * share_width + j;
    shared.triangle[k][i] = entry(top + k, exists && k < i);
  }
  if (share == 0 && !unit)
    shared.diagonal[i] = Divisor<N>::of(exists ? entry(top + i, true) : from_real<N>(1));

  N sum = share == 0 && exists ? b(top + i, col) : zero<N>();
  for (int above = 0, ready = 0; above < own; ++above) {
    const Index first = Index{above} * height + Index{share} * share_width;
    N row[share_width];
#pragma unroll
    for (int j = 0; j < share_width; ++j) row[j] = entry(first + j, exists);
    while (ready <= above) ready = ptx::load_acquiring(solved);
    N part = zero<N>();
#pragma unroll
    for (int j = 0; j < share_width; ++j) part = add_product(part, row[j], load_fresh(&b(first + j, col)));
    sum = sum - part;
  }
  shared.sums[share][i] = sum;
  __syncthreads();
  if (threadIdx.x >= warp_size) return;

  N x[2] = {shared.sums[0][i], shared.sums[0][warp_size + i]};
#pragma unroll
  for (int j = 2; j < 2 * shares; ++j) x[j % 2] = x[j % 2] + shared.sums[j / 2][j % 2 * warp_size + i];
  substitute(shared, unit, i, x);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const Index row = top + Index{half} * warp_size + i;
    if (row < b.rows) b(row, col) = x[half];
  }
  __syncwarp();
  if (i == 0) ptx::store_releasing(solved, own + 1);
}

}  // namespace

template <Scalar T>
void trsv(Cuda& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  using N = Number<T>;
  Strided<N> l = strided(a);
  Strided<N> x = strided(b);
  if (uplo == Uplo::upper) read_backward(l, x);
  auto* const counters = static_cast<int*>(allocate_scratch(worker, trsv_scratch_bytes));
  fill_bytes(worker, counters, 0, trsv_scratch_bytes);
  const Grid grid{static_cast<unsigned>(ceil_div(b.rows, height) * b.cols), height * shares, false,
                  sizeof(Shared<N>)};
  launch(worker, grid, solve_rows<N>, diag == Diag::unit,
         a.orientation.conjugated != b.orientation.conjugated, l, x, counters);
}

#define INSTANTIATE(T) template void trsv(Cuda&, Uplo, Diag, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
