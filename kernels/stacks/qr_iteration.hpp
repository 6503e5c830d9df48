// The values and vectors of a small tridiagonal or bidiagonal matrix, by sweeps until it is diagonal.
#pragma once

#include "kernels/spectral/divide_bidiagonal.hpp"
#include "kernels/stacks/operands.hpp"
#include "kernels/stacks/qr_sweeps.hpp"

namespace tegula::kernels::stacks {

/// Calls method(sweep) on the unreduced parts until T is diagonal. Returns whether it came to
/// that.
template <class Crew, class Method>
TEGULA_STEP bool iterate(Crew& crew, Plain<double> t, Plain<double> spare, double tolerance, Method method) {
  constexpr int most_sweeps_a_row = 30;
  constexpr double least_tie = 0x1p-1020;
  const auto start_of_part = [&](Chain chain, int last) {
    int first = 0;
    crew.for_rows(0, last, [&](int i) {
      const double e = std::fabs(chain.e(i));
      const double above = std::fabs(chain.d(i));
      const double below = std::fabs(chain.d(i + 1));
      if (e < least_tie ||
          (e <= tolerance * (above + below) && e <= tolerance * std::sqrt(above) * std::sqrt(below)))
        first = i + 1;
    });
    return largest(crew, first);
  };
  int sweeps_left = most_sweeps_a_row * t.rows;
  for (int end = t.rows; end > 1;) {
    const int begin = start_of_part({t, 0, 1}, end - 1);
    const Chain chain =
        std::fabs(t(begin, 0)) >= std::fabs(t(end - 1, 0)) ? Chain{t, begin, 1} : Chain{t, end - 1, -1};
    for (int last = end - 1 - begin; last > 0;) {
      const int first = start_of_part(chain, last);
      if (first == last) {
        --last;
        continue;
      }
      if (--sweeps_left < 0) return false;
      if (first > 0 && crew.rank == 0) chain.e(first - 1) = 0;
      const Chain result{Crew::is_core ? t : spare, chain.origin, chain.step};
      method(Sweep{chain, result, first, last, crew.rank == 0});
      if constexpr (Crew::is_core) continue;
      crew.sync();
      crew.for_rows(first, last + 1, [&](int i) {
        chain.d(i) = result.d(i);
        if (i < last) chain.e(i) = result.e(i);
      });
      crew.sync();
    }
    end = begin;
  }
  return true;
}

/// As kernels/spectral/polish.hpp does after divide and conquer. `room` has twice T's rows.
template <bool is_bidiagonal, class Crew>
TEGULA_STEP void polish_values(Crew& crew, Plain<double> t, double epsilon, Plain<double> room,
                               double* values) {
  const int n = t.rows;
  const Tile<double> given{t.data, n, 2, t.ld};
  const Tile<double> near{room.data, is_bidiagonal ? 2 * n : n, 2, room.ld};
  if constexpr (is_bidiagonal) {
    crew.for_rows(0, 2 * n, divide::GolubKahan{given, near});
  } else {
    copy(crew, t, room.top(n));
  }
  crew.sync();
  sturm::Discs discs = sturm::widened(sturm::discs_of(near, {0, near.rows}));
  if (is_bidiagonal) discs.least_row = 0;  // graded or not, it has digits that the shifts have lost
  const sturm::Estimates estimates{is_bidiagonal ? values + n - 1 : values, n, is_bidiagonal ? -1 : 1};
  bool has_changed = false;
  const sturm::Polish<Crew> polish{near, &discs, epsilon, estimates, &has_changed};
  const double doubtful = polish.doubtful_below(discs);
  crew.for_rows(0, n, [&](int i) {
    if (std::fabs(estimates[i]) < doubtful) polish(i);
  });
  has_changed = largest(crew, has_changed ? 1 : 0) != 0;
  if (crew.rank == 0) sturm::KeepOrder{estimates, &has_changed}(0);
}

/// The largest order for it: a GPU's warp has a thread for each row, and divide and conquer is as fast there.
inline constexpr int most_iterated_rows = 32;

/// Finds the values of T, or with `is_bidiagonal` its singular values, and the vectors that U and V have room
/// for: from number `first` on, in the order of the values. A tridiagonal matrix has no V.
template <bool is_bidiagonal, class R, class W>
void qr_iteration(W& w, Plain<double> matrix, double* values, int first, Plain<R> u, Plain<R> v) {
  constexpr double epsilon = std::numeric_limits<R>::epsilon();
  // A bidiagonal sweep's shift is too coarse to tell apart values that are any closer.
  constexpr double tolerance = is_bidiagonal && std::same_as<R, double> ? 4 * epsilon : epsilon / 2;
  const int n = matrix.rows;
  const int u_rows = u.cols > 0 ? n : 0;
  const int v_rows = v.cols > 0 ? n : 0;
  const Index room = room_for<int>(n) + room_for<double>(n, 2) + room_for<double>(2 * n, 2) +
                     room_for<R>(u_rows, u_rows) + room_for<R>(v_rows, v_rows);
  w.for_each_crew({.threads = n, .room = room}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const Plain<double> t = crew.template take<double>(n, 2);
    const Plain<double> spare = crew.template take<double>(2 * n, 2);
    const Plain<R> left = crew.template take<R>(u_rows, u_rows);
    const Plain<R> right = crew.template take<R>(v_rows, v_rows);
    const auto unit = [](int i, int j) { return static_cast<R>(i == j ? 1 : 0); };
    copy(crew, crew(matrix), t);
    Patch{0, 0, u_rows, u_rows, false}.fill(crew, left, unit);
    Patch{0, 0, v_rows, v_rows, false}.fill(crew, right, unit);
    crew.sync();

    const bool has_converged = iterate(crew, t, spare, tolerance, [&](const Sweep& sweep) {
      // Read from its end, a bidiagonal matrix is its transpose.
      const bool is_transposed = is_bidiagonal && sweep.t.step < 0;
      Turner<CrewOf<W>, R> one(crew, is_transposed ? right : left, sweep.t, sweep.first);
      Turner<CrewOf<W>, R> other(crew, is_transposed ? left : right, sweep.t, sweep.first);
      is_bidiagonal ? sweep_bidiagonal(sweep, one, other) : sweep_tridiagonal(sweep, one);
      one.finish();
      other.finish();
    });
    if (!has_converged && crew.rank == 0) crew.report(unsolved);

    crew.sync();
    int* const sources = crew.template take<int>(n).data;
    const auto key = [&](int i) { return is_bidiagonal ? -std::fabs(t(i, 0)) : t(i, 0); };
    crew.for_rows(0, n, [&](int i) {
      int rank = 0;
      for (int j = 0; j < n; ++j) rank += key(j) < key(i) || (key(j) == key(i) && j < i) ? 1 : 0;
      sources[rank] = i;
      crew(values)[rank] = is_bidiagonal ? -key(i) : key(i);
    });
    crew.sync();
    Patch{0, 0, n, u.cols, false}.fill(crew, crew(u),
                                       [&](int i, int j) { return left(i, sources[first + j]); });
    Patch{0, 0, n, v.cols, false}.fill(crew, crew(v), [&](int i, int j) {
      return t(sources[j], 0) < 0 ? -right(i, sources[j]) : right(i, sources[j]);
    });
    polish_values<is_bidiagonal>(crew, crew(matrix), epsilon, spare, crew(values));
  });
}

}  // namespace tegula::kernels::stacks
