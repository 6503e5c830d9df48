// The triangles on the diagonal of gemmt's product. Each thread block takes a patch of one.
#include "kernels/cuda/core/device.cuh"
#include "kernels/cuda/core/gemmt.hpp"

namespace tegula::kernels {
namespace {

constexpr int patch = 32;  ///< its side, and the terms that pass through shared memory at a time
constexpr int patches_a_side = diagonal_square / patch;
constexpr int threads_a_side = 16;
constexpr int each = patch / threads_a_side;  ///< rows and columns of a thread

template <class N>
__global__ void __launch_bounds__(threads_a_side* threads_a_side)
    update_patch(Strided<N> l, Strided<N> w, Strided<N> c) {
  __shared__ N left[patch][patch];
  __shared__ N right[patch][patch];
  const Index top = Index{blockIdx.x} * patch;
  const Index first_col = top / diagonal_square * diagonal_square + Index{blockIdx.y} * patch;
  if (first_col > top) return;
  const int down = static_cast<int>(threadIdx.x) % threads_a_side;
  const int across = static_cast<int>(threadIdx.x) / threads_a_side;

  N sums[each][each] = {};
  for (Index first_term = 0; first_term < l.cols; first_term += patch) {
#pragma unroll
    for (int pass = 0; pass < each * each; ++pass) {
      const int index = pass * threads_a_side * threads_a_side + static_cast<int>(threadIdx.x);
      const int i = index % patch;
      const int k = index / patch;
      const bool is_term = first_term + k < l.cols;
      left[k][i] = is_term && top + i < c.rows ? l(top + i, first_term + k) : zero<N>();
      right[k][i] = is_term && first_col + i < c.rows ? w(first_col + i, first_term + k) : zero<N>();
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < patch; ++k) {
      for (int i = 0; i < each; ++i) {
        for (int j = 0; j < each; ++j)
          sums[i][j] = add_product(sums[i][j], left[k][down + i * threads_a_side],
                                   right[k][across + j * threads_a_side]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < each; ++i) {
#pragma unroll
    for (int j = 0; j < each; ++j) {
      const Index row = top + down + Index{i} * threads_a_side;
      const Index col = first_col + across + Index{j} * threads_a_side;
      if (row < c.rows && col <= row) c(row, col) = c(row, col) - sums[i][j];
    }
  }
}

}  // namespace

template <Scalar T>
void update_diagonal_squares(Cuda& worker, Tile<T> l, Tile<T> w, Tile<T> c) {
  const Grid grid{{static_cast<unsigned>(ceil_div(c.rows, patch)), patches_a_side},
                  threads_a_side * threads_a_side};
  launch(worker, grid, update_patch<Number<T>>, strided(l), strided(w), strided(c));
}

TEGULA_INSTANTIATE(update_diagonal_squares)

}  // namespace tegula::kernels
