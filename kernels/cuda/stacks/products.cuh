// A GPU crew's products with vectors, as kernels/stacks/reductions.hpp lists them. Memory answers late, so
// each thread starts a batch of loads before it uses any.
#pragma once

#include "kernels/cuda/stacks/crew.cuh"
#include "kernels/stacks/reductions.hpp"

namespace tegula::kernels::stacks {

/// The sum of term(a(k), b(k)) for k from `first` to before `end`, in steps of `step`. `a` and `b` should do
/// nothing but load: any more would get a branch, and each load would wait for the one before.
template <class N, class A, class B, class Term>
__device__ N sum_of_terms(int first, int end, int step, A a, B b, Term term) {
  constexpr int batch = sizeof(N) > 8 ? 8 : 16;
  N total = zero<N>();
#pragma unroll 1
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
    for (int k = 0; k < batch; ++k) halves[k % 2] = halves[k % 2] + term(left[k], right[k]);
    total = total + (halves[0] + halves[1]);
  }
  return total;
}

template <class N, class X>
__device__ void subtract_times(GpuCrew& crew, Plain<N> a, int first, X x, N* y) {
  if (a.cols == 0) return;
  crew.for_rows(first, a.rows, [&](int i) {
    const N old = y[i];
    y[i] = old - sum_of_terms<N>(
                     0, a.cols, 1, [&](int j) { return a(i, j); }, x, [](N p, N q) { return p * q; });
  });
}

/// The same as adjoint_times, for the v whose entries are adjust(x[i]). It calls put(j, product).
template <class N, class Adjust, class Put>
__device__ void for_adjoint_products(GpuCrew& crew, Plain<N> a, int first, const N* x, Adjust adjust,
                                     Put put) {
  const int narrowest = a.rows - first <= 32 ? 1 : min(a.rows - first, 512) / 16;
  const auto multiply = [&](Lanes& group, int j) {
    const N* const column = a.column(j);
    const N terms = sum_of_terms<N>(
        first + ((group.rank - first) & (group.size - 1)), a.rows, group.size,
        [&](int i) { return column[i]; }, [&](int i) { return x[i]; },
        [&](N p, N q) { return conj(p) * adjust(q); });
    const N total = sum(group, terms);
    if (group.rank == 0) put(j, total);
  };
  crew.for_columns(a.cols, multiply, narrowest);
}

template <class N>
__device__ void adjoint_times(GpuCrew& crew, Plain<N> a, int first, const N* v, N* y) {
  for_adjoint_products(
      crew, a, first, v, [](N entry) { return entry; }, [&](int j, N product) { y[j] = product; });
}

}  // namespace tegula::kernels::stacks
