// The triangular solve: halve the triangle, so that most of the work is gemm, and substitute in the small
// triangles that remain. No block is inverted, so it is backward stable.
#include "kernels/blas.hpp"
#include "kernels/cuda/device.cuh"

namespace tegula::kernels {
namespace {

constexpr int warps = 8;

/// The rows of X that a warp keeps in registers, with one column in each lane.
template <class N>
constexpr int band = sizeof(N) > 8 ? 8 : 16;

template <class N>
__device__ __noinline__ N quotient(N a, N b) {
  return a / b;
}

/// Calls visit(i, j) for a warp's band × `width` entries, with its lanes along the contiguous direction.
template <class N, int width, class Visit>
__device__ void across_warp(bool along_columns, Visit visit) {
#pragma unroll
  for (int step = 0; step < band<N> * width / warp_size; ++step) {
    const int at = step * warp_size + static_cast<int>(threadIdx.x);
    visit(step, along_columns ? at % band<N> : at / width, along_columns ? at / band<N> : at % width);
  }
}

/// x = L⁻¹ x for the diagonal block, which is `l[column][row]`.
template <class N>
__device__ void solve_diagonal(bool unit, N (&l)[band<N>][band<N>], N (&x)[band<N>]) {
  using R = decltype(real_part(N{}));
  constexpr R tiny = std::numeric_limits<R>::min();
  const unsigned own = threadIdx.x % band<N>;
  const N pivot = l[own][own];
  // Division is slow, so it gives way to reciprocals where those are in range.
  const bool inverted = !unit && __all_sync(all_lanes, abs1(pivot) >= tiny && abs1(pivot) <= 1 / tiny);
  __syncwarp();
  if (inverted && threadIdx.x == own) l[own][own] = quotient(from_real<N>(1), pivot);
  __syncwarp();
#pragma unroll
  for (int k = 0; k < band<N>; ++k) {
    if (!unit) x[k] = inverted ? x[k] * l[k][k] : quotient(x[k], l[k][k]);
#pragma unroll
    for (int i = k + 1; i < band<N>; ++i) x[i] = subtract_product(x[i], l[k][i], x[k]);
  }
}

/// B = L⁻¹ B for 32 columns a block. Warp w owns the w-th band of rows: in step s, warp s finishes its
/// band, and the warps below subtract it.
template <class N>
__global__ void __launch_bounds__(warps* warp_size)
    substitute(bool unit, bool flip, Strided<N> a, Strided<N> b) {
  constexpr int h = band<N>;
  __shared__ N bands[warps][h][warp_size];  // column j of row i is at j ^ i, which spreads over the banks
  __shared__ __align__(16) N blocks[warps][h][h];
  const int warp = static_cast<int>(threadIdx.y);
  const int lane = static_cast<int>(threadIdx.x);
  const int top = warp * h;
  const Index left = Index{blockIdx.x} * warp_size;
  const bool a_along_columns = a.row_stride == 1 || a.row_stride == -1;
  const bool b_along_columns = b.row_stride == 1 || b.row_stride == -1;

  // Each block of L is fetched a step ahead. Past the last row, L continues as the identity.
  N next[h * h / warp_size];
  const auto fetch = [&](int step) {
    across_warp<N, h>(a_along_columns, [&](int slot, int i, int j) {
      const int row = top + i;
      const int col = step * h + j;
      const bool stored = row < a.rows && (row > col || (row == col && !unit));
      next[slot] = row == col ? from_real<N>(1) : from_real<N>(0);
      if (stored) next[slot] = conjugate_if(flip, a(row, col));
    });
  };
  fetch(0);

  across_warp<N, warp_size>(b_along_columns, [&](int /*slot*/, int i, int j) {
    bands[warp][i][j ^ i] = top + i < b.rows && left + j < b.cols ? b(top + i, left + j) : from_real<N>(0);
  });
  __syncwarp();
  N x[h];
#pragma unroll
  for (int i = 0; i < h; ++i) x[i] = bands[warp][i][lane ^ i];

  for (int step = 0; step < static_cast<int>(blockDim.y); ++step) {
    if (step <= warp) {
      __syncwarp();
      across_warp<N, h>(a_along_columns, [&](int slot, int i, int j) { blocks[warp][j][i] = next[slot]; });
      __syncwarp();
    }
    if (step < warp) fetch(step + 1);
    if (step == warp) {
      solve_diagonal(unit, blocks[warp], x);
#pragma unroll
      for (int i = 0; i < h; ++i) bands[warp][i][lane ^ i] = x[i];
    }
    __syncthreads();
    if (step >= warp) continue;
#pragma unroll
    for (int k = 0; k < h; ++k) {
      const N solved = bands[step][k][lane ^ k];
#pragma unroll
      for (int i = 0; i < h; ++i) x[i] = subtract_product(x[i], blocks[warp][k][i], solved);
    }
  }

  across_warp<N, warp_size>(b_along_columns, [&](int /*slot*/, int i, int j) {
    if (top + i < b.rows && left + j < b.cols) b(top + i, left + j) = bands[warp][i][j ^ i];
  });
}

template <Scalar T>
void solve_leaf(Cuda& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  using N = Number<T>;
  Strided<N> l = strided(a);
  Strided<N> x = strided(b);
  if (uplo == Uplo::upper) {  // read backward, it is lower
    l = {&l(l.rows - 1, l.cols - 1), l.rows, l.cols, -l.row_stride, -l.col_stride};
    x = {&x(x.rows - 1, 0), x.rows, x.cols, -x.row_stride, x.col_stride};
  }
  const Grid grid{static_cast<unsigned>(ceil_div(b.cols, warp_size)),
                  {warp_size, static_cast<unsigned>(ceil_div(b.rows, band<N>))}};
  launch(worker, grid, substitute<N>, diag == Diag::unit, a.orientation.conjugated, l, x);
}

/// B = A⁻¹ B, where B is not conjugated.
template <Scalar T>
void solve(Cuda& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  constexpr Index leaf = Index{warps} * band<Number<T>>;
  if (a.rows <= leaf) return solve_leaf(worker, uplo, diag, a, b);
  const Index half = round_up(ceil_div(a.rows, 2), leaf);
  const Index first = uplo == Uplo::lower ? 0 : half;
  const Index second = uplo == Uplo::lower ? half : 0;
  const Index n1 = uplo == Uplo::lower ? half : a.rows - half;
  const Index n2 = a.rows - n1;
  const Tile<T> x1 = b.block(first, 0, n1, b.cols);
  const Tile<T> x2 = b.block(second, 0, n2, b.cols);
  solve(worker, uplo, diag, a.block(first, first, n1, n1), x1);
  gemm(worker, T{-1}, a.block(second, first, n2, n1), x1, T{1}, x2);
  solve(worker, uplo, diag, a.block(second, second, n2, n2), x2);
}

}  // namespace

template <Scalar T>
void blas_trsm(Cuda& worker, Side side, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  if (side == Side::left) return solve(worker, uplo, diag, a, b);
  solve(worker, opposite(uplo), diag, transposed(a), transposed(b));
}

#define INSTANTIATE(T) template void blas_trsm(Cuda&, Side, Uplo, Diag, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
