// Cholesky, LU, their solves and their inverses for members no larger than a leaf. One step takes a member
// from the caller's array to the crew's room and back, in its own size.
#pragma once

#include "kernels/stacks/cholesky.hpp"
#include "kernels/stacks/lu.hpp"

namespace tegula::kernels::stacks {

/// What a routine does with A.
struct System {
  bool is_lu = false;
  bool factors = false;  ///< else it gets the factors, or their op
  bool inverts = false;
  bool is_turned = false;  ///< the factors are transposed
};

/// x = A⁻¹ x in one thread, for the lower triangle if `step` is 1, and for the upper if it is -1.
template <int step, class N>
TEGULA_STEP void substitute_small(Factor<N> a, bool is_unit, N* x) {
  const int first = step > 0 ? 0 : a.rows() - 1;
  for (int done = 0, i = first; done < a.rows(); ++done, i += step) {
    N rest = x[i];
    TEGULA_UNROLL(4)
    for (int k = 0; k < done; ++k) rest = subtract_product(rest, a(i, first + step * k), x[first + step * k]);
    x[i] = is_unit ? rest : divided(rest, a(i, i));
  }
}

template <class N>
TEGULA_STEP void solve_small(System system, Plain<N> factors, const int* pivots, N* x) {
  const int n = factors.rows;
  for (int i = 0; i < n && system.is_lu && !system.is_turned; ++i) exchange(x[i], x[pivots[i]]);
  substitute_small<1>(Factor<N>(factors), system.is_lu && !system.is_turned, x);
  system.is_lu ? substitute_small<-1>(Factor<N>(factors), system.is_turned, x)
               : substitute_small<-1>(Factor<N>(factors, true), false, x);
  for (int i = n - 1; i >= 0 && system.is_turned; --i) exchange(x[i], x[pivots[i]]);
}

/// Calls work(n). On a core the least orders are constants, so that its loops unroll.
template <class Crew, class Work>
TEGULA_STEP void with_order(int n, Work work) {
  if constexpr (Crew::is_core) {
    if (n == 2) return work(std::integral_constant<int, 2>());
    if (n == 3) return work(std::integral_constant<int, 3>());
    if (n == 4) return work(std::integral_constant<int, 4>());
  }
  work(n);
}

template <class N, class Crew, class Order>
[[gnu::flatten]] TEGULA_STEP void solve_member(Crew& crew, Order n, System system, const Operand& a,
                                               const Operand& pivots, const Operand& b) {
  const bool is_turned = !Crew::is_core && is_stored_by_rows(a);
  const View<N> own_a(a, crew.member);
  const View<N> own_b(system.inverts ? a : b, crew.member);
  const View<Index> own_pivots(pivots, crew.member);
  const Plain<N> factors = crew.template take<N>(n, n);
  const Plain<N> x = crew.template take<N>(n, own_b.cols());
  const Plain<int> swaps = crew.template take<int>(n, 2);
  const Patch square{0, 0, n, n, is_turned};
  const Patch sides{0, 0, n, x.cols, system.inverts && is_turned};
  square.fill(crew, factors, [&](int i, int j) { return system.is_lu || i >= j ? own_a(i, j) : zero<N>(); });
  sides.fill(crew, x,
             [&](int i, int j) { return system.inverts ? from_real<N>(i == j ? 1 : 0) : own_b(i, j); });
  if (system.is_lu)
    crew.for_rows(
        0, n, [&](int i) { swaps(i, 1) = swaps(i, 0) = system.factors ? i : row_of_pivot(own_pivots, i); });
  crew.sync();

  int fault = 0;
  if (system.factors) {
    fault = system.is_lu ? getf2(crew, factors, swaps.column(0), swaps.column(1)) : potf2(crew, factors);
    square.transfer(crew, factors, [&](int i, int j, N entry) {
      if (system.is_lu || i >= j) own_a.set(i, j, entry);
    });
    if (system.is_lu) crew.for_rows(0, n, [&](int i) { own_pivots.set(i, 0, swaps(i, 0) + 1); });
  } else {
    const auto first_with = [&](auto test) { return (first_where(crew, 0, n, test) + 1) % (n + 1); };
    if (system.is_lu) fault = -first_with([&](int i) { return swaps(i, 0) < 0; });
    if (system.inverts && fault == 0) fault = first_with([&](int i) { return is_zero(factors(i, i)); });
  }
  if (crew.rank == 0) *crew.info = fault;
  if (fault != 0 || x.cols == 0) return;

  crew.for_rows(0, x.cols, [&](int j) { solve_small(system, factors, swaps.column(0), x.column(j)); });
  crew.sync();
  const bool is_hermitian = system.inverts && !system.is_lu;
  sides.transfer(crew, x, [&](int i, int j, N entry) {
    if (!is_hermitian || i >= j)
      own_b.set(i, j, is_hermitian && i == j ? from_real<N>(real_part(entry)) : entry);
  });
}

/// A Hermitian A is in its lower triangle. `pivots` and `b` may be absent.
template <class N, class W>
void solve_small(W& w, System system, const Operand& a, const Operand& pivots, const Operand& b) {
  const int most_columns = system.inverts ? a.rows : b.cols;
  const Index room = room_for<N>(a.rows, a.rows) + room_for<N>(a.rows, most_columns) +
                     room_for<int>(a.rows, 2) + line_room<N>;
  w.template for_each_crew<most_threads / 2>(
      {.threads = std::max(a.rows, most_columns), .room = room}, [=] TEGULA_STEP(CrewOf<W> & crew) {
        const int n = View<N>(a, crew.member).rows();
        with_order<CrewOf<W>>(n, [&](auto order) { solve_member<N>(crew, order, system, a, pivots, b); });
      });
}

}  // namespace tegula::kernels::stacks
