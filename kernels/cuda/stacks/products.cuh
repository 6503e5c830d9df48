// A GPU crew's products with vectors, as kernels/stacks/reductions.hpp lists them. Memory answers late, so
// each thread starts a batch of loads before it uses any.
#pragma once

#include "kernels/cuda/stacks/crew.cuh"
#include "kernels/stacks/reductions.hpp"

namespace tegula::kernels::stacks {

/// The sum of a(k) b(k) for k from `first` to before `end`, in steps of `step`.
template <class N, class A, class B>
__device__ N sum_of_products(int first, int end, int step, A a, B b) {
  constexpr int batch = sizeof(N) > 8 ? 8 : 16;
  N total = zero<N>();
  for (; first < end; first += batch * step) {
    N left[batch];
    N right[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const bool exists = first + k * step < end;
      left[k] = exists ? a(first + k * step) : zero<N>();
      right[k] = exists ? b(first + k * step) : zero<N>();
    }
    N halves[] = {zero<N>(), zero<N>()};
#pragma unroll
    for (int k = 0; k < batch; ++k) halves[k % 2] = add_product(halves[k % 2], left[k], right[k]);
    total = total + (halves[0] + halves[1]);
  }
  return total;
}

template <class N, class X>
__device__ void subtract_times(GpuCrew& crew, Plain<N> a, int first, X x, N* y) {
  if (a.cols == 0) return;
  crew.for_rows(first, a.rows, [&](int i) {
    const N old = y[i];
    y[i] = old - sum_of_products<N>(
                     0, a.cols, 1, [&](int j) { return a(i, j); }, x);
  });
}

template <class N>
__device__ void adjoint_times(GpuCrew& crew, Plain<N> a, int first, const N* v, N* y) {
  const int narrowest = a.rows - first <= 32 ? 1 : std::min(a.rows - first, 512) / 16;
  crew.for_columns(
      a.cols,
      [&](Lanes& group, int j) {
        const int own = first + ((group.rank - first) & (group.size - 1));
        const N* const column = a.column(j);
        const N terms = sum_of_products<N>(
            own, a.rows, group.size, [&](int i) { return conj(column[i]); }, [&](int i) { return v[i]; });
        const N total = sum(group, terms);
        if (group.rank == 0) y[j] = total;
      },
      narrowest);
}

/// One warp's square of a lower triangle, which gives terms to its rows and to its columns. Those go to the
/// columns of `terms` that are numbered as the square's other side.
template <bool is_whole, class N>
__device__ void multiply_square(Plain<N> a, int first, const N* v, int down, int across, Plain<N> terms) {
  constexpr int batch = sizeof(N) > 8 ? 16 : 32;
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int i = down * product_square + lane;
  const int left = across * product_square;
  const auto v_at = [&](int place) {
    return is_whole || (place >= first && place < a.rows) ? v[place] : zero<N>();
  };
  const N own_row = v_at(i);
  const N own_column = v_at(left + lane);
  N to_row[] = {zero<N>(), zero<N>()};
  N to_column = zero<N>();
#pragma unroll
  for (int part = 0; part < product_square; part += batch) {
    N entries[batch];
    const N* const start = &a(i, left + part);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const int j = left + part + k;
      entries[k] = is_whole || (j >= first && j <= i && i < a.rows) ? start[k * a.ld] : zero<N>();
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const bool is_diagonal = !is_whole && left + part + k == i;
      if (is_diagonal) entries[k] = from_real<N>(real_part(entries[k]));
      to_row[k % 2] = add_product(to_row[k % 2], entries[k], from_lane(own_column, part + k));
      entries[k] = is_diagonal ? zero<N>() : conj(entries[k]) * own_row;
    }
    const N sums = warp_sums<batch>(entries);
    const N own = batch == warp_size ? sums : from_lane(sums, lane % batch * (warp_size / batch));
    if (lane / batch == part / batch) to_column = own;
  }
  if (i < a.rows) terms(i, across) = to_row[0] + to_row[1] + (down == across ? to_column : zero<N>());
  if (down != across) terms(left + lane, down) = to_column;
}

/// Each entry is read once. Every other product goes through the squares backward, and so starts with those
/// that are still in the cache.
template <class N>
__device__ void hermitian_times(GpuCrew& crew, Plain<N> a, int first, const N* v, Plain<N> terms, N* y) {
  if (a.rows <= product_square) return hermitian_times_by_rows(crew, a, first, v, y);
  const int top = first / product_square;
  const int side = (a.rows + product_square - 1) / product_square;
  const int squares = (side - top) * (side - top + 1) / 2;
  // The first warps have had other products to do.
  const int warps = crew.size / warp_size;
  for (int turn = warps - 1 - crew.rank / warp_size; turn < squares; turn += warps) {
    const int number = first % 2 == 0 ? turn : squares - 1 - turn;
    int from_right = static_cast<int>((sqrtf(static_cast<float>(8 * number + 1)) - 1) / 2);
    from_right -= from_right * (from_right + 1) / 2 > number ? 1 : 0;
    const int across = side - 1 - from_right;
    const int down = across + number - from_right * (from_right + 1) / 2;
    const bool is_whole =
        down > across && across * product_square >= first && (down + 1) * product_square <= a.rows;
    is_whole ? multiply_square<true>(a, first, v, down, across, terms)
             : multiply_square<false>(a, first, v, down, across, terms);
  }
  crew.sync();
  crew.for_rows(first, a.rows, [&](int i) {
    y[i] = sum_of_products<N>(
        top, side, 1, [&](int j) { return terms(i, j); }, [](int /*j*/) { return from_real<N>(1); });
  });
}

}  // namespace tegula::kernels::stacks
