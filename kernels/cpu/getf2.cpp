// Gaussian elimination with partial pivoting on a few columns, and row swaps. LAPACK's is not used, since
// OpenBLAS's overflows on a subnormal pivot.
#include <limits>
#include <utility>

#include "kernels/panels/getrf.hpp"

namespace tegula::kernels {
namespace {

/// The first of the largest entries of column k, on or below the diagonal.
template <Scalar T>
Index find_pivot(Tile<T> a, Index k) {
  Index pivot = k;
  Real<T> largest = abs1(a(k, k));
  for (Index i = k + 1; i < a.rows; ++i) {
    if (abs1(a(i, k)) > largest) {
      largest = abs1(a(i, k));
      pivot = i;
    }
  }
  return pivot;
}

template <Scalar T>
void divide_by_pivot(Tile<T> a, Index k) {
  const T pivot = a(k, k);
  // Complex division is slow, so it gives way to the reciprocal where that is in range.
  constexpr Real<T> tiny = std::numeric_limits<Real<T>>::min();
  if (is_complex<T> && abs1(pivot) >= tiny && abs1(pivot) <= 1 / tiny) {
    const T reciprocal = T{1} / pivot;
    for (Index i = k + 1; i < a.rows; ++i) a(i, k) *= reciprocal;
  } else {
    for (Index i = k + 1; i < a.rows; ++i) a(i, k) /= pivot;
  }
}

}  // namespace

void* getf2_workspace(Cpu& /*worker*/) { return nullptr; }

template <Scalar T>
Index getf2_width(Cpu& /*worker*/, Index /*rows*/) {
  constexpr Index width = 8;  // narrow, since getf2 passes over the panel for each column, and gemm does not
  return width;
}

template <Scalar T>
void getf2(Cpu& worker, Tile<T> a, Index* pivots, Index origin, Index* info, void* /*workspace*/) {
  for (Index k = 0; k < a.cols; ++k) {
    const Index pivot = find_pivot(a, k);
    pivots[k] = origin + pivot + 1;
    for (Index j = 0; j < a.cols; ++j) std::swap(a(k, j), a(pivot, j));
    if (a(k, k) != T{0}) {
      divide_by_pivot(a, k);
    } else if (*info == 0) {
      *info = origin + k + 1;
    }
    for (Index j = k + 1; j < a.cols; ++j) {
      const T u = a(k, j);
      for (Index i = k + 1; i < a.rows; ++i) a(i, j) -= a(i, k) * u;
    }
  }
  laswp(worker, Direction::backward, a, pivots, a.cols, origin);
}

template <Scalar T>
void laswp(Cpu& /*worker*/, Direction direction, Tile<T> a, const Index* pivots, Index count, Index origin) {
  // All swaps go through a few columns while those are in the cache; whole rows, if they are contiguous.
  const Index width = a.orientation.transposed ? a.cols : 4;
  for (Index first = 0; first < a.cols; first += width) {
    const Index last = std::min(first + width, a.cols);
    for (Index step = 0; step < count; ++step) {
      const Index i = direction == Direction::forward ? step : count - 1 - step;
      const Index other = pivots[i] - 1 - origin;
      if (other == i || other < 0 || other >= a.rows) continue;
      for (Index j = first; j < last; ++j) std::swap(a(i, j), a(other, j));
    }
  }
}

#define INSTANTIATE(T)                                              \
  template Index getf2_width<T>(Cpu&, Index);                       \
  template void getf2(Cpu&, Tile<T>, Index*, Index, Index*, void*); \
  template void laswp(Cpu&, Direction, Tile<T>, const Index*, Index, Index);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
