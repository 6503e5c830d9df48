// The leaves of Cholesky and LU on a GPU, in place of those in kernels/stacks/. Each thread keeps a row in
// its registers, and eliminates to the right. After each column the row moves one place to the left, so the
// loop over the columns names the same registers every time, and need not be unrolled. Double complex rows
// would not fit.
#pragma once

#include "kernels/cuda/panels/reflector.cuh"
#include "kernels/cuda/stacks/crew.cuh"
#include "kernels/stacks/lu.hpp"

namespace tegula::kernels::stacks {

template <class N>
concept FitsRegisters = sizeof(N) <= 8;

template <class N>
struct MovingRow {
  __device__ MovingRow(Plain<N> a, int row) {
#pragma unroll
    for (int k = 0; k < leaf; ++k) entries[k] = row < a.rows && k < a.cols ? a(row, k) : zero<N>();
  }

  /// Subtracts a multiple of the line from the `live` entries, and drops the first.
  __device__ void eliminate(N factor, const N* line, int live) {
    in_runs(live, [&](int first) {
      const Run<N> run = load_run(line + first);
#pragma unroll
      for (int k = first == 0 ? 1 : 0; k < Run<N>::size; ++k)
        entries[first + k - 1] = subtract_product(entries[first + k], factor, run.entries[k]);
    });
  }

  __device__ void write(N* line, int live) const {
    in_runs(live, [&](int first) {
      Run<N> run;
#pragma unroll
      for (int k = 0; k < Run<N>::size; ++k) run.entries[k] = entries[first + k];
      store_run(line + first, run);
    });
  }

  template <class Visit>
  __device__ static void in_runs(int live, Visit visit) {
#pragma unroll
    for (int first = 0; first < leaf / 2; first += Run<N>::size) visit(first);
    if (live <= leaf / 2) return;
#pragma unroll
    for (int first = leaf / 2; first < leaf; first += Run<N>::size) visit(first);
  }

  N entries[leaf];
};

/// A pivot's root, and division by it. Where it is in range, that takes no call of the library's slow paths.
template <class R>
class Root {
 public:
  __device__ explicit Root(R pivot) {
    if constexpr (std::same_as<R, double>) {
      if (pivot > 0x1p-900 && pivot < 0x1p900) {
        inverse_ = normal_reciprocal_root(pivot);
        const double rough = pivot * inverse_;
        value_ = fma(fma(-rough, rough, pivot), inverse_ / 2, rough);
        return;
      }
    }
    value_ = std::sqrt(pivot);
    inverse_ = 1 / value_;
  }

  __device__ R value() const { return value_; }

  template <class N>
  __device__ N divide(N x) const {
    return by_parts(x, [&](R part) {
      const R rough = part * inverse_;
      return inverse_ == 0 ? rough : fma(fma(-rough, value_, part), inverse_, rough);
    });
  }

 private:
  R value_;
  R inverse_;
};

/// A lies in the room.
template <FitsRegisters N>
__device__ int potf2(GpuCrew& crew, Plain<N> a) {
  N* const lines = crew.take<N>(2 * leaf).data;
  const int i = crew.rank;
  int failed = 0;
  if (i < warp_size) {
    const Lanes warp = crew.warp();
    MovingRow<N> row(a, i);
    for (int j = 0; j < a.cols; ++j) {
      const RealOf<N> pivot = warp.from(j, real_part(row.entries[0]));
      if (!(pivot > 0)) {
        failed = j + 1;
        break;
      }
      const Root<RealOf<N>> root(pivot);
      const N l = i == j ? from_real<N>(root.value()) : root.divide(row.entries[0]);
      N* const line = lines + j % 2 * leaf;
      if (i >= j && i < a.rows) {
        a(i, j) = l;
        line[i - j] = conj(l);
      }
      warp.sync();
      row.eliminate(l, line, a.cols - j);
    }
  }
  return largest(crew, failed);
}

/// x / pivot, for an x that is no larger.
template <class N>
__device__ N below_pivot(N x, N pivot) {
  if constexpr (std::floating_point<N>) {
    constexpr N least = std::same_as<N, float> ? 0x1p-60 : 0x1p-500;
    if (abs1(pivot) > least && abs1(pivot) < 1 / least) return normal_quotient(x, pivot);
  }
  return quotient(x, pivot);
}

/// The rows stay in their threads, which only note their places, until the end.
template <class Crew, class N>
__device__ int eliminate_rows(Crew crew, Plain<N> a, N* line, int* pivots, int* rows) {
  __builtin_assume(__isShared(a.data) && __isShared(line) && __isShared(rows));
  const int i = crew.rank;
  MovingRow<N> row(a, i);
  int place = i;
  int singular = 0;
  for (int j = 0; j < a.cols; ++j) {
    const bool is_open = place >= j && i < a.rows;
    const RealOf<N> size = abs1(row.entries[0]);
    const int chosen = crew.first_largest(is_open && size > 0 ? size : 0, is_open ? place : INT_MAX);
    if (place == chosen) {
      row.write(line, a.cols - j);
      pivots[j] = chosen;
      rows[j] = i;
    }
    place = place == chosen ? j : (place == j ? chosen : place);
    crew.sync();
    const N pivot = line[0];
    if (is_zero(pivot) && singular == 0) singular = j + 1;
    const N l = is_zero(pivot) || place <= j ? row.entries[0] : below_pivot(row.entries[0], pivot);
    if (i < a.cols - j) a(rows[j], j + i) = line[i];
    if (place > j && i < a.rows) a(i, j) = l;
    row.eliminate(l, line, a.cols - j);
  }
  crew.sync();
  const MovingRow<N> done(a, i);
  crew.sync();
  if (i >= a.rows) return singular;
  rows[place] = i;
#pragma unroll
  for (int k = 0; k < leaf; ++k) {
    if (k < a.cols) a(place, k) = done.entries[k];
  }
  return singular;
}

template <FitsRegisters N>
__device__ int getf2(GpuCrew& crew, Plain<N> a, int* pivots, int* rows) {
  if (a.rows > crew.size || crew.room_left < line_room<N>) return getf2<GpuCrew, N>(crew, a, pivots, rows);
  N* const line = crew.take<N>(leaf).data;
  int singular = 0;
  if (a.rows > warp_size) {
    singular = eliminate_rows(crew, a, line, pivots, rows);
  } else if (crew.rank < warp_size) {
    singular = eliminate_rows(crew.warp(), a, line, pivots, rows);
  }
  return largest(crew, singular);
}

}  // namespace tegula::kernels::stacks
