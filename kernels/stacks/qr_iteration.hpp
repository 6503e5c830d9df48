// The implicit QR iteration on a small tridiagonal or bidiagonal matrix, in double precision. One thread runs
// each sweep, and then the crew applies its rotations to the vectors.
#pragma once

#include "kernels/spectral/divide_bidiagonal.hpp"
#include "kernels/stacks/operands.hpp"

namespace tegula::kernels::stacks {

struct alignas(16) Rotation {
  double c;
  double s;
};

/// The rotation that turns (f, g) into (length, 0).
struct Givens {
  TEGULA_STEP Givens(double f, double g) {
    const double squares = f * f + g * g;
    if (squares > 0x1p-900 && squares < 0x1p1000) {
      const double inverse = normal_reciprocal_root(squares);
      rotation = {f * inverse, g * inverse};
      length = squares * inverse;
      return;
    }
    const double lift = squares < 1 ? 0x1p600 : 0x1p-600;
    const double lifted = std::sqrt(square(lift * f) + square(lift * g));
    rotation = lifted == 0 ? Rotation{1, 0} : Rotation{lift * f / lifted, lift * g / lifted};
    length = lifted / lift;
  }

  Rotation rotation;
  double length;
};

/// Some rows of the matrix, counted from either end. Sweeps start at the end with the larger entries, which
/// keeps the small values of a graded matrix.
struct Chain {
  Plain<double> t;
  int origin;
  int step;

  TEGULA_STEP int place(int i) const { return origin + step * i; }
  TEGULA_STEP double& d(int i) const { return t(place(i), 0); }
  /// Between rows i and i + 1.
  TEGULA_STEP double& e(int i) const { return t(place(i) - (step < 0 ? 1 : 0), 1); }
};

/// One sweep with Wilkinson's shift.
TEGULA_STEP inline void sweep_tridiagonal(Chain t, int first, int last, Rotation* rotations) {
  const double tie = t.e(last - 1);
  const double half = (t.d(last - 1) - t.d(last)) / 2;
  double g = t.d(first) - t.d(last) + tie * (tie / (half + std::copysign(Givens(half, tie).length, half)));
  Rotation turn{1, 1};
  double moved = 0;
  double d = t.d(first);
  double e = t.e(first);
  for (int i = first; i < last; ++i) {
    const double next_d = t.d(i + 1);
    const double next_e = i + 1 < last ? t.e(i + 1) : 0;
    const double b = turn.c * e;
    const Givens givens(g, turn.s * e);
    rotations[i] = turn = givens.rotation;
    if (i > first) t.e(i - 1) = givens.length;
    const double rest = d - moved;
    const double r = (next_d - rest) * turn.s + 2 * turn.c * b;
    moved = turn.s * r;
    t.d(i) = rest + moved;
    g = turn.c * r - b;
    d = next_d;
    e = next_e;
  }
  t.d(last) = d - moved;
  t.e(last - 1) = g;
}

/// Demmel and Kahan's sweep without a shift, which subtracts nothing.
TEGULA_STEP inline void sweep_without_shift(Chain b, int first, int last, Rotation* lefts, Rotation* rights) {
  Rotation left{1, 0};
  Rotation right{1, 0};
  for (int i = first; i < last; ++i) {
    const Givens across(b.d(i) * right.c, b.e(i));
    rights[i] = right = across.rotation;
    if (i > first) b.e(i - 1) = left.s * across.length;
    const Givens down(left.c * across.length, b.d(i + 1) * right.s);
    lefts[i] = left = down.rotation;
    b.d(i) = down.length;
  }
  const double rest = b.d(last) * right.c;
  b.d(last) = rest * left.c;
  b.e(last - 1) = rest * left.s;
}

/// Golub and Kahan's sweep. Its shift is the lesser singular value of the last two rows, unless that would
/// drown a small one.
TEGULA_STEP inline void sweep_bidiagonal(Chain b, int first, int last, Rotation* lefts, Rotation* rights) {
  double least = std::fabs(b.d(last));
  double most = least;
  for (int i = first; i < last; ++i) {
    least = std::min(least, std::fabs(b.d(i)));
    most = std::max(most, std::max(std::fabs(b.d(i)), std::fabs(b.e(i))));
  }
  if (least <= 0x1p-20 * most) return sweep_without_shift(b, first, last, lefts, rights);

  const double upper = std::fabs(b.d(last - 1));
  const double lower = std::fabs(b.d(last));
  const double shift =
      upper * (2 * lower /
               (Givens(upper + lower, b.e(last - 1)).length + Givens(upper - lower, b.e(last - 1)).length));
  double d = b.d(first);
  double e = b.e(first);
  double f = (std::fabs(d) - shift) * (std::copysign(1.0, d) + shift / d);
  double bulge = e;
  for (int i = first; i < last; ++i) {
    const double next_d = b.d(i + 1);
    const double next_e = i + 1 < last ? b.e(i + 1) : 0;
    const Givens across(f, bulge);
    const Rotation right = rights[i] = across.rotation;
    if (i > first) b.e(i - 1) = across.length;
    const Givens down(right.c * d + right.s * e, right.s * next_d);
    const Rotation left = lefts[i] = down.rotation;
    const double above = right.c * e - right.s * d;
    b.d(i) = down.length;
    f = left.c * above + left.s * (right.c * next_d);
    d = left.c * (right.c * next_d) - left.s * above;
    bulge = left.s * next_e;
    e = left.c * next_e;
  }
  b.d(last) = d;
  b.e(last - 1) = f;
}

template <class Crew, class R>
TEGULA_STEP void rotate_columns(Crew& crew, Chain chain, int first, int last, const Rotation* rotations,
                                Plain<R> z) {
  if constexpr (Crew::is_core) {  // by columns, which a core's vector units take
    for (int k = first; k < last; ++k) {
      const auto c = static_cast<R>(rotations[k].c);
      const auto s = static_cast<R>(rotations[k].s);
      R* const __restrict one = z.column(chain.place(k));
      R* const __restrict other = z.column(chain.place(k + 1));
      for (int i = 0; i < z.rows; ++i) {
        const R x = one[i];
        one[i] = c * x + s * other[i];
        other[i] = c * other[i] - s * x;
      }
    }
  } else {
    crew.for_rows(0, z.rows, [&](int i) {
      R x = z(i, chain.place(first));
      R next = z(i, chain.place(first + 1));
      for (int k = first; k < last; ++k) {
        const R y = next;
        next = z(i, chain.place(std::min(k + 2, last)));
        const auto c = static_cast<R>(rotations[k].c);
        const auto s = static_cast<R>(rotations[k].s);
        z(i, chain.place(k)) = c * x + s * y;
        x = c * y - s * x;
      }
      z(i, chain.place(last)) = x;
    });
  }
}

/// Calls sweep(chain, first, last) on the unreduced parts until T is diagonal. Returns whether it came to
/// that.
template <class Crew, class Sweep>
TEGULA_STEP bool iterate(Crew& crew, Plain<double> t, double tolerance, Sweep sweep) {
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
      sweep(chain, first, last);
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
  const sturm::Discs discs = sturm::widened(sturm::discs_of(near, {0, near.rows}));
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
  const Index room = room_for<double>(n, 2) + room_for<Rotation>(n, 2) + room_for<R>(u_rows, u_rows) +
                     room_for<R>(v_rows, v_rows);
  w.for_each_crew({.threads = std::min(n, 32), .room = room}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const Plain<double> t = crew.template take<double>(n, 2);
    const Plain<Rotation> rotations = crew.template take<Rotation>(n, 2);
    const Plain<R> left = crew.template take<R>(u_rows, u_rows);
    const Plain<R> right = crew.template take<R>(v_rows, v_rows);
    const auto unit = [](int i, int j) { return static_cast<R>(i == j ? 1 : 0); };
    copy(crew, crew(matrix), t);
    Patch{0, 0, u_rows, u_rows, false}.fill(crew, left, unit);
    Patch{0, 0, v_rows, v_rows, false}.fill(crew, right, unit);
    crew.sync();

    const bool has_converged = iterate(crew, t, tolerance, [&](Chain chain, int top, int last) {
      if (crew.rank == 0) {
        is_bidiagonal ? sweep_bidiagonal(chain, top, last, rotations.column(0), rotations.column(1))
                      : sweep_tridiagonal(chain, top, last, rotations.column(0));
      }
      crew.sync();
      // Read from its end, a bidiagonal matrix is its transpose.
      const int of_left = is_bidiagonal && chain.step < 0 ? 1 : 0;
      if (u_rows > 0) rotate_columns(crew, chain, top, last, rotations.column(of_left), left);
      if (is_bidiagonal && v_rows > 0)
        rotate_columns(crew, chain, top, last, rotations.column(1 - of_left), right);
    });
    if (!has_converged && crew.rank == 0) crew.report(unsolved);

    crew.sync();
    int* const sources = reinterpret_cast<int*>(rotations.data);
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
    crew.sync();
    const Plain<double> spare{reinterpret_cast<double*>(rotations.data), 2 * n, 2, 2 * n};
    polish_values<is_bidiagonal>(crew, crew(matrix), epsilon, spare, crew(values));
  });
}

}  // namespace tegula::kernels::stacks
