// The triangular solve: halve the triangle, so that most of the work is gemm, and substitute in the small
// triangles that remain. No block is inverted, so it is backward stable.
#include "kernels/blas.hpp"
#include "kernels/cuda/device.cuh"

namespace tegula::kernels {
namespace {

/// The rows of X that a warp keeps in registers, with one column in each lane.
constexpr int band = 8;

template <class N>
constexpr int warps = sizeof(N) > 8 ? 8 : 16;

template <class N>
__device__ __noinline__ N quotient(N a, N b) {
  return a / b;
}

/// A lane's share of a warp's band × `width` block, with the lanes along the direction that is contiguous.
/// It has `count` entries, the first at (row, col), and each the same step from the one before.
template <class N, int width>
struct Share {
  static constexpr int count = band * width / warp_size;

  __device__ Share(Strided<N> matrix, Index top, Index left) {
    const int lane = static_cast<int>(threadIdx.x);
    const bool along_columns = matrix.row_stride == 1 || matrix.row_stride == -1;
    row = along_columns ? lane % band : lane / width;
    col = along_columns ? lane / band : lane % width;
    row_step = along_columns ? 0 : warp_size / width;
    col_step = along_columns ? warp_size / band : 0;
    first = &matrix(top + row, left + col);
    step = row_step * matrix.row_stride + col_step * matrix.col_stride;
  }

  /// Calls visit(slot, row, column, entry), which must not touch an entry outside the matrix.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
#pragma unroll
    for (int slot = 0; slot < count; ++slot)
      visit(slot, row + slot * row_step, col + slot * col_step, first + slot * step);
  }

  int row;
  int col;
  int row_step;
  int col_step;
  N* first;
  Index step;
};

/// x = L⁻¹ x for the diagonal block, which is `l[column][row]`.
template <class N>
__device__ void solve_diagonal(bool unit, N (&l)[band][band], N (&x)[band]) {
  using R = decltype(real_part(N{}));
  constexpr R tiny = std::numeric_limits<R>::min();
  const unsigned own = threadIdx.x % band;
  const N pivot = l[own][own];
  // Division is slow, so it gives way to reciprocals where those are in range.
  const bool inverted = !unit && __all_sync(all_lanes, abs1(pivot) >= tiny && abs1(pivot) <= 1 / tiny);
  __syncwarp();
  if (inverted && threadIdx.x == own) l[own][own] = quotient(from_real<N>(1), pivot);
  __syncwarp();
#pragma unroll
  for (int k = 0; k < band; ++k) {
    if (!unit) x[k] = inverted ? x[k] * l[k][k] : quotient(x[k], l[k][k]);
#pragma unroll
    for (int i = k + 1; i < band; ++i) x[i] = subtract_product(x[i], l[k][i], x[k]);
  }
}

/// B = L⁻¹ B for 32 columns a block. Warp w owns the w-th band of rows: in step s, warp s finishes its
/// band, and the warps below subtract it.
template <class N>
__global__ void __launch_bounds__(warps<N>* warp_size)
    substitute(bool unit, bool flip, Strided<N> a, Strided<N> b) {
  constexpr int h = band;
  __shared__ N bands[warps<N>][h][warp_size];  // column j of row i is at j ^ i, which spreads over the banks
  __shared__ __align__(16) N blocks[warps<N>][h][h];
  const int warp = static_cast<int>(threadIdx.y);
  const int lane = static_cast<int>(threadIdx.x);
  const int top = warp * h;
  const Index left = Index{blockIdx.x} * warp_size;
  const int rows = static_cast<int>(a.rows) - top;
  const int cols = static_cast<int>(min(b.cols - left, Index{warp_size}));

  // Each block of L is fetched a step ahead. Past the last row, L continues as the identity.
  Share<N, h> of_l(a, top, 0);
  N next[Share<N, h>::count];
  const auto fetch = [&](int step) {
    of_l.for_each([&](int slot, int i, int j, const N* entry) {
      const int below = (warp - step) * h + i - j;
      next[slot] = from_real<N>(below == 0 ? 1 : 0);
      if (i < rows && below >= (unit ? 1 : 0)) next[slot] = *entry;
    });
    of_l.first += h * a.col_stride;
  };
  fetch(0);

  const Share<N, warp_size> of_b(b, top, left);
  N loaded[h];  // all loads are under way before the first is waited for
  of_b.for_each([&](int slot, int i, int j, const N* entry) {
    loaded[slot] = from_real<N>(0);
    if (i < rows && j < cols) loaded[slot] = *entry;
  });
  of_b.for_each([&](int slot, int i, int j, const N* /*entry*/) { bands[warp][i][j ^ i] = loaded[slot]; });
  __syncwarp();
  N x[h];
#pragma unroll
  for (int i = 0; i < h; ++i) x[i] = bands[warp][i][lane ^ i];

  for (int step = 0; step < static_cast<int>(blockDim.y); ++step) {
    if (step <= warp) {
      __syncwarp();
      of_l.for_each([&](int slot, int i, int j, const N* /*entry*/) {
        blocks[warp][j][i] = conjugate_if(flip, next[slot]);
      });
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

  of_b.for_each([&](int /*slot*/, int i, int j, N* entry) {
    if (i < rows && j < cols) *entry = bands[warp][i][j ^ i];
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
                  {warp_size, static_cast<unsigned>(ceil_div(b.rows, band))}};
  launch(worker, grid, substitute<N>, diag == Diag::unit, a.orientation.conjugated, l, x);
}

/// B = A⁻¹ B, where B is not conjugated.
template <Scalar T>
void solve(Cuda& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  constexpr Index leaf = Index{warps<Number<T>>} * band;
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
