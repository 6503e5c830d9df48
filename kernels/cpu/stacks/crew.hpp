// A crew of one core, as kernels/stacks/lockstep.hpp describes it, and its products with vectors.
#pragma once

#include <vector>

#include "kernels/cpu/level2.hpp"
#include "kernels/stacks/crews.hpp"

namespace tegula::kernels::stacks {

// NOLINTBEGIN(readability-convert-member-functions-to-static): steps call them on any kind of crew
struct CoreCrew : Post {
  using Group = CoreCrew;
  static constexpr bool is_core = true;
  static constexpr int rank = 0;

  void sync() const {}

  template <class V, class Join>
  V reduce(V x, Join /*join*/) const {
    return x;
  }

  template <class Visit>
  void for_rows(int begin, int end, Visit visit) const {
    for (int i = begin; i < end; ++i) visit(i);
  }

  template <class Visit>
  void for_columns(int count, Visit visit) {
    for (int j = 0; j < count; ++j) visit(*this, j);
  }

  template <class ValueOf, class Store>
  void transfer(int rows, int cols, ValueOf value_of, Store store) const {
    for (int j = 0; j < cols; ++j) {
      for (int i = 0; i < rows; ++i) store(i, j, value_of(i, j));
    }
  }
};
// NOLINTEND(readability-convert-member-functions-to-static)

/// With fewer entries, plain loops cost less than a call of BLAS.
inline constexpr int least_entries_for_blas = 128;

template <class N>
auto* scalars(N* x) {
  using T = ScalarOf<std::remove_const_t<N>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<N>, const T, T>*>(x);
}

template <class N, class X>
void subtract_times(CoreCrew& /*crew*/, Plain<N> a, int first, X x, N* y) {
  if ((a.rows - first) * a.cols < least_entries_for_blas) {
    for (int j = 0; j < a.cols; ++j) {
      const N factor = x(j);
      for (int i = first; i < a.rows; ++i) y[i] = subtract_product(y[i], a(i, j), factor);
    }
    return;
  }
  constexpr int run = 256;
  std::array<N, run> factors;  // NOLINT(*-member-init)
  for (int begin = 0; begin < a.cols; begin += run) {
    const Plain<N> part = a.block(first, begin, a.rows - first, std::min(run, a.cols - begin));
    for (int j = 0; j < part.cols; ++j) factors[j] = x(begin + j);
    gemv<ScalarOf<N>>(-1, tile_of<N>(part), scalars(factors.data()), 1, scalars(y + first));
  }
}

template <class N>
void adjoint_times(CoreCrew& /*crew*/, Plain<N> a, int first, const N* v, N* y) {
  if ((a.rows - first) * a.cols >= least_entries_for_blas)
    return gemv<ScalarOf<N>>(1, tile_of(adjoint(a.from(first, 0))), scalars(v + first), 0, scalars(y));
  for (int j = 0; j < a.cols; ++j) {
    N terms = zero<N>();
    for (int i = first; i < a.rows; ++i) terms = add_product(terms, conj(a(i, j)), v[i]);
    y[j] = terms;
  }
}

template <class N>
void hermitian_times(CoreCrew& /*crew*/, Plain<N> a, int first, const N* v, N* y) {
  if ((a.rows - first) * (a.rows - first) >= least_entries_for_blas)
    return hemv<ScalarOf<N>>(1, tile_of<N>(a.from(first, first)), scalars(v + first), scalars(y + first));
  for (int i = first; i < a.rows; ++i) {
    y[i] = real_part(a(i, i)) * v[i];
    for (int j = first; j < i; ++j) {
      y[i] = add_product(y[i], a(i, j), v[j]);
      y[j] = add_product(y[j], conj(a(i, j)), v[i]);
    }
  }
}

}  // namespace tegula::kernels::stacks
