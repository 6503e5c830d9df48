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

template <class N, std::invocable<int> V>
__device__ void adjoint_times(GpuCrew& crew, Plain<N> a, int first, V v_at, N* y) {
  const int narrowest = a.rows - first <= 32 ? 1 : std::min(a.rows - first, 512) / 16;
  crew.for_columns(
      a.cols,
      [&](Lanes& group, int j) {
        const int own = first + ((group.rank - first) & (group.size - 1));
        const N* const column = a.column(j);
        const N terms = sum_of_products<N>(
            own, a.rows, group.size, [&](int i) { return conj(column[i]); }, v_at);
        const N total = sum(group, terms);
        if (group.rank == 0) y[j] = total;
      },
      narrowest);
}

template <class N>
__device__ void adjoint_times(GpuCrew& crew, Plain<N> a, int first, const N* v, N* y) {
  adjoint_times(
      crew, a, first, [&](int i) { return v[i]; }, y);
}

}  // namespace tegula::kernels::stacks
