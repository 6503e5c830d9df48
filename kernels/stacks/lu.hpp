// LU with partial pivoting, by halving the columns, and what is solved with it. In the arenas, pivots count
// from 0.
#pragma once

#include "kernels/stacks/triangles.hpp"

namespace tegula::kernels::stacks {

template <class R>
struct Candidate {
  R size;
  int row;
};

/// Crout's elimination of a panel that is not wide: each entry is finished by one sum. `rows` is permuted as
/// the rows are. Returns the first column whose pivot is zero, from 1, or 0.
template <class Crew, class N>
TEGULA_STEP int getf2(Crew& crew, Plain<N> a, int* pivots, int* rows) {
  using Choice = Candidate<RealOf<N>>;
  // The first of the largest. NaN counts as 0, so a row of the padding is never chosen.
  const auto better = [](Choice x, Choice y) {
    return y.size > x.size || (y.size == x.size && y.row < x.row) ? y : x;
  };
  int singular = 0;
  for (int j = 0; j < a.cols; ++j) {
    Choice own{0, j};
    subtract_earlier_columns(crew, a, j, [&](int k) { return a(k, j); });
    crew.for_rows(j, a.rows, [&](int i) { own = better(own, {abs1(a(i, j)), i}); });
    const int chosen = crew.reduce(own, better).row;
    crew.for_rows(0, a.cols, [&](int c) { exchange(a(j, c), a(chosen, c)); });
    if (crew.rank == 0) {
      pivots[j] = chosen;
      exchange(rows[j], rows[chosen]);
    }
    crew.sync();
    const N pivot = a(j, j);
    if (is_zero(pivot) && singular == 0) singular = j + 1;
    crew.for_rows(j + 1, a.cols, [&](int c) {
      N rest = a(j, c);
      TEGULA_UNROLL(4)
      for (int k = 0; k < j; ++k) rest = subtract_product(rest, a(j, k), a(k, c));
      a(j, c) = rest;
    });
    if (!is_zero(pivot)) crew.for_rows(j + 1, a.rows, [&](int i) { a(i, j) = divided(a(i, j), pivot); });
    crew.sync();
  }
  return singular;
}

/// The row that a panel's swaps bring to another. There are two for each swap, and some may be the same.
struct Move {
  int to;
  int from;
};

template <class N>
constexpr Index lu_panel_room(int rows, int cols) {
  return room_for<N>(rows, cols) + room_for<int>(rows) + line_room<N>;
}

/// Factors some columns from the diagonal down, and swaps the rows of all others.
template <class N, class W>
void factor_lu_panel(W& w, Plain<N> a, int first, int width, int* pivots) {
  const Lockstep::Scope scope(w);
  const Plain<N> panel = a.block(first, first, a.rows - first, width);
  const Plain<int> rows = w.template array<int>(panel.rows);
  Move* const moves = w.template array<Move>(2 * leaf).data;
  const Staffing staffing{.threads = std::max(panel.rows, std::min(panel.rows * width / 8, 128)),
                          .room = w.room_if_any(lu_panel_room<N>(panel.rows, width))};
  w.for_each_crew(staffing, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const Plain<N> near = bring_near(crew, crew(panel));
    int* const origins = crew.room_left > 0 ? crew.template take<int>(panel.rows).data : crew(rows.data);
    int* const chosen = crew(pivots) + first;
    crew.for_rows(0, panel.rows, [&](int i) { origins[i] = i; });
    crew.sync();
    const int singular = getf2(crew, near, chosen, origins);
    put_back(crew, near, crew(panel));
    if (crew.rank == 0 && singular > 0) crew.report(first + singular);
    crew.for_rows(0, width, [&](int j) {
      crew(moves)[j] = {j, origins[j]};
      crew(moves)[width + j] = {chosen[j], origins[chosen[j]]};
      chosen[j] += first;
    });
  });

  constexpr int strip = 16;
  const int others = a.cols - width;
  if (others == 0) return;
  const Staffing swapping{.threads = 4 * width,
                          .pieces = static_cast<int>(ceil_div(others, strip)),
                          .room = room_for<N>(2 * width, strip)};
  w.for_each_crew(swapping, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const Plain<N> own = crew(a).from(first, 0);
    const Move* const move = crew(moves);
    const int begin = crew.piece * strip;
    const Plain<N> moving = crew.template take<N>(2 * width, std::min(strip, others - begin));
    const auto column = [&](int j) { return own.column(begin + j + (begin + j < first ? 0 : width)); };
    crew.transfer(
        moving.rows, moving.cols, [&](int i, int j) { return column(j)[move[i].from]; },
        [&](int i, int j, N x) { moving(i, j) = x; });
    crew.sync();
    crew.transfer(
        moving.rows, moving.cols, [&](int i, int j) { return moving(i, j); },
        [&](int i, int j, N x) {
          if (i < width || move[i].to >= width) column(j)[move[i].to] = x;
        });
  });
}

/// Factors the columns from `first` to before `end`.
template <class N, class W>
void getrf(W& w, Plain<N> a, int first, int end, int* pivots) {
  constexpr int narrowest = 8;
  const int height = a.rows - first;
  int width = w.is_gpu() ? leaf : narrowest;
  while (width > narrowest && w.room_if_any(lu_panel_room<N>(height, width)) == 0) width /= 2;
  if (end - first <= width) return factor_lu_panel(w, a, first, end - first, pivots);
  const int middle = first + half_of(end - first, width);
  const Plain<N> l = a.block(first, first, height, middle - first);
  const Plain<N> u = a.block(first, middle, l.cols, end - middle);
  getrf(w, a, first, middle, pivots);
  trsm(w, Uplo::lower, Diag::unit, l.top(l.cols), u);
  gemm(w, -1, l.from(l.cols, 0), u, 1, a.block(middle, middle, a.rows - middle, u.cols));
  getrf(w, a, middle, end, pivots);
}

/// Factors a copy of the operand, and stores the results.
template <class N, class W>
Plain<N> getrf(W& w, const Operand& a, const Operand& pivots) {
  const Plain<N> lu = load<N>(w, a, Part::all, 1);
  const int steps = std::min(lu.rows, lu.cols);
  int* const chosen = w.template array<int>(steps).data;
  getrf(w, lu, 0, steps, chosen);
  trsm(w, Uplo::lower, Diag::unit, lu.block(0, 0, steps, steps), lu.from(0, steps).top(steps));
  store(w, lu, a, If::ever);
  w.for_each_crew({.threads = steps}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const View<Index> own(pivots, crew.member);
    crew.for_rows(0, own.rows(), [&](int i) { own.set(i, 0, crew(chosen)[i] + 1); });
  });
  return lu;
}

/// From 0, or -1 if the caller's pivot names none. A call on a stream has not checked it.
TEGULA_STEP inline int row_of_pivot(const View<Index>& pivots, int i) {
  const Index pivot = pivots(i, 0);
  return pivot >= 1 && pivot <= pivots.rows() ? static_cast<int>(pivot) - 1 : -1;
}

/// For each row of L U, the row of A that it is.
template <class W>
const int* permutation_of(W& w, const Operand& pivots) {
  const int n = pivots.rows;
  const Plain<int> rows = w.template array<int>(n);
  w.for_each_crew({.threads = n, .room = 2 * room_for<int>(n)}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const View<Index> own(pivots, crew.member);
    const Plain<int> order = crew.template take<int>(n);
    int* const chosen = crew.template take<int>(n).data;
    crew.for_rows(0, n, [&](int i) {
      order(i, 0) = i;
      chosen[i] = i < own.rows() ? row_of_pivot(own, i) : i;
    });
    crew.sync();
    for (int i = 0; i < n && crew.rank == 0; ++i)
      chosen[i] < 0 ? crew.report(-(i + 1)) : exchange(order(i, 0), order(chosen[i], 0));
    crew.sync();
    copy(crew, order, crew(rows));
  });
  return rows.data;
}

/// The rows of B in this order, or with `undoes` back from it.
template <class N, class W>
Plain<N> permuted(W& w, Plain<N> b, const int* order, bool undoes) {
  const Plain<N> x = w.template array<N>(b.rows, b.cols);
  for_each_patch(w, b.rows, b.cols, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const Plain<N> from = crew(b);
    const Plain<N> to = crew(x);
    const int* const rows = crew(order);
    patch.transfer(
        crew, [&](int i, int j) { return from(undoes ? i : rows[i], j); },
        [&](int i, int j, N entry) { to(undoes ? rows[i] : i, j) = entry; });
  });
  return x;
}

/// The solution of op(A) X = B, given op of the factors, which may turn them. B is spoilt.
template <class N, class W>
Plain<N> getrs(W& w, bool is_turned, Plain<N> factors, const Operand& pivots, Plain<N> b) {
  const bool is_plain = !is_turned;
  const int* const order = permutation_of(w, pivots);
  const Plain<N> x = is_plain ? permuted(w, b, order, false) : b;
  trsm(w, Uplo::lower, is_plain ? Diag::unit : Diag::non_unit, factors, x);
  trsm(w, Uplo::upper, is_plain ? Diag::non_unit : Diag::unit, factors, x);
  return is_plain ? x : permuted(w, x, order, true);
}

template <class N, class W>
void getri(W& w, const Operand& a, const Operand& pivots) {
  const Plain<N> lu = load<N>(w, a, Part::all, 1);
  check_diagonal(w, lu);
  store(w, getrs(w, false, lu, pivots, identity<N>(w, lu.rows, lu.cols)), a, If::successful);
}

}  // namespace tegula::kernels::stacks
