// Kernels that visit each entry of a tile once.
#include "kernels/cuda/core/device.cuh"
#include "kernels/entrywise/measure.hpp"

namespace tegula::kernels {
namespace {

template <class N>
__device__ N entry(Mask mask, Strided<N> a, Index i, Index j) {
  return mask.real_diagonal && mask.on_diagonal(i, j) ? from_real<N>(real_part(a(i, j))) : a(i, j);
}

template <class N>
__global__ void copy_entries(Mask mask, bool flip, bool scaled, N alpha, Strided<N> a, Strided<N> b) {
  for_each_entry(b.rows, b.cols, [&](Index i, Index j) {
    if (!mask.contains(i, j)) return;
    const N x = conjugate_if(flip, entry(mask, a, i, j));
    b(i, j) = scaled ? alpha * x : x;
  });
}

/// The same for an A that is stored by rows: squares pass through shared memory, so that reads coalesce too.
template <class N>
__global__ void copy_transposed(Mask mask, bool flip, bool scaled, N alpha, Strided<N> a, Strided<N> b) {
  constexpr int side = warp_size;
  __shared__ N square[side][side + 1];
  for (Index left = Index{blockIdx.y} * side; left < b.cols; left += Index{gridDim.y} * side) {
    for (Index top = Index{blockIdx.x} * side; top < b.rows; top += Index{gridDim.x} * side) {
      if (mask.from(top, left).misses(side, side)) continue;
      const auto is_copied = [&](Index i, Index j) {
        return i < b.rows && j < b.cols && mask.contains(i, j);
      };
#pragma unroll
      for (int first = 0; first < side; first += 8) {
        const Index i = top + first + threadIdx.y;
        const Index j = left + threadIdx.x;
        if (is_copied(i, j)) square[i - top][j - left] = entry(mask, a, i, j);
      }
      __syncthreads();
#pragma unroll
      for (int first = 0; first < side; first += 8) {
        const Index i = top + threadIdx.x;
        const Index j = left + first + threadIdx.y;
        if (!is_copied(i, j)) continue;
        const N x = conjugate_if(flip, square[i - top][j - left]);
        b(i, j) = scaled ? alpha * x : x;
      }
      __syncthreads();
    }
  }
}

template <class N>
__global__ void fill_entries(Mask mask, N off_diagonal, N diagonal, Strided<N> a) {
  for_each_entry(a.rows, a.cols, [&](Index i, Index j) {
    if (mask.contains(i, j)) a(i, j) = mask.on_diagonal(i, j) ? diagonal : off_diagonal;
  });
}

/// CUDA's hypot may be two ulps too large, which at the top of the range is infinity. The slower formula
/// gives the larger number itself where the smaller is negligible.
__device__ double length(double a, double b) {
  const double quick = hypot(a, b);
  if (quick < HUGE_VAL || isinf(a) || isinf(b)) return quick;
  const double larger = fmax(fabs(a), fabs(b));
  const double ratio = fmin(fabs(a), fabs(b)) / larger;
  return larger * sqrt(1 + ratio * ratio);
}

__device__ double combine(Measure measure, double a, double b) {
  if (measure == Measure::sum || isnan(a) || isnan(b)) return a + b;
  return measure == Measure::max ? fmax(a, b) : length(a, b);
}

template <std::floating_point R>
__device__ double modulus(R x) {
  return fabs(x);
}

template <class R>
__device__ double modulus(Complex<R> x) {
  return combine(Measure::euclidean, x.re, x.im);
}

/// A block of 32 × 32 threads takes 32 columns, with its warps along the direction that is contiguous.
template <class N>
__global__ void __launch_bounds__(1024)
    measure_entries(Measure measure, Mask mask, Strided<N> a, double* totals) {
  __shared__ double partial[warp_size][warp_size + 1];
  const unsigned down = a.row_stride == 1 ? threadIdx.x : threadIdx.y;
  const unsigned across = a.row_stride == 1 ? threadIdx.y : threadIdx.x;
  const Index j = Index{blockIdx.x} * warp_size + across;
  double total = 0;
  for (Index i = down; i < a.rows && j < a.cols; i += warp_size) {
    if (mask.contains(i, j)) total = combine(measure, total, modulus(entry(mask, a, i, j)));
  }
  partial[down][across] = total;
  __syncthreads();
  if (down != 0 || j >= a.cols) return;
  for (int other = 1; other < warp_size; ++other) total = combine(measure, total, partial[other][across]);
  totals[j] = combine(measure, totals[j], total);
}

template <class N>
__global__ void find_zero(Strided<N> a, Index origin, Index* info) {
  const Index first = first_where(a.cols, [&](Index j) { return abs1(a(j, j)) == 0; });
  if (threadIdx.x == 0 && first < a.cols && *info == 0) *info = origin + first + 1;
}

template <class N>
__global__ void find_not_positive(Strided<N> a, const int* known, Index origin, Index* info) {
  const Index unknown = *known > 0 ? *known - 1 : a.cols;
  const Index first = first_where(unknown, [&](Index j) { return !(real_part(a(j, j)) > 0); });
  if (threadIdx.x == 0 && first < a.cols && *info == 0) *info = origin + first + 1;
}

}  // namespace

template <Scalar T>
void copy(Cuda& worker, Mask mask, T alpha, Tile<T> a, Tile<T> b) {
  const Orientation turn = b.orientation;  // so that the writes coalesce
  a = a.turned(turn);
  b = b.turned(turn);
  const Grid squares{{blocks_for(b.rows, warp_size), blocks_for(b.cols, warp_size)}, {warp_size, 8}};
  launch(worker, a.orientation.transposed ? squares : entry_grid(b.rows, b.cols),
         a.orientation.transposed ? copy_transposed<Number<T>> : copy_entries<Number<T>>, mask.turned(turn),
         a.orientation.conjugated, alpha != T{1}, number(turn.conjugated ? conjugate(alpha) : alpha),
         strided(a), strided(b));
}

template <Scalar T>
void fill(Cuda& worker, Mask mask, T off_diagonal, T diagonal, Tile<T> a) {
  const auto stored = [&](T x) { return number(a.orientation.conjugated ? conjugate(x) : x); };
  const Tile<T> array = a.stored();
  launch(worker, entry_grid(array.rows, array.cols), fill_entries<Number<T>>, mask.turned(a.orientation),
         stored(off_diagonal), stored(diagonal), strided(array));
}

template <Scalar T>
void measure_columns(Cuda& worker, Measure measure, Mask mask, Tile<T> a, double* totals) {
  const Grid grid{static_cast<unsigned>(ceil_div(a.cols, warp_size)), {warp_size, warp_size}};
  launch(worker, grid, measure_entries<Number<T>>, measure, mask, strided(a), totals);
}

template <Scalar T>
void check_diagonal(Cuda& worker, Tile<T> a, Index origin, Index* info) {
  launch(worker, {1, 256}, find_zero<Number<T>>, strided(a), origin, info);
}

template <Scalar T>
void check_positive_diagonal(Cuda& worker, Tile<T> a, const int* known, Index origin, Index* info) {
  launch(worker, {1, 256}, find_not_positive<Number<T>>, strided(a), known, origin, info);
}

#define INSTANTIATE(T)                                                   \
  template void copy(Cuda&, Mask, T, Tile<T>, Tile<T>);                  \
  template void fill(Cuda&, Mask, T, T, Tile<T>);                        \
  template void measure_columns(Cuda&, Measure, Mask, Tile<T>, double*); \
  template void check_diagonal(Cuda&, Tile<T>, Index, Index*);           \
  template void check_positive_diagonal(Cuda&, Tile<T>, const int*, Index, Index*);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
