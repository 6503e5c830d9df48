// The implicit QR iteration on a small tridiagonal or bidiagonal matrix, in double precision. Every thread
// runs each sweep, and turns its own row of the vectors while it waits for the next rotation.
#pragma once

#include "kernels/spectral/divide_bidiagonal.hpp"
#include "kernels/stacks/operands.hpp"

namespace tegula::kernels::stacks {

struct Rotation {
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

/// Applies a sweep's rotations to the columns of some vectors. On a GPU a thread has at most one row.
template <class Crew, class R>
class Turner {
 public:
  TEGULA_STEP Turner(const Crew& crew, Plain<R> z, Chain chain, int first)
      : rows_(crew.rank < z.rows ? z.rows : 0),
        step_(chain.step * z.ld),
        own_(&z(crew.rank, chain.place(first))) {
    if (!Crew::is_core && rows_ > 0) carried_ = own_[0];
  }

  /// Follows each rotation but the last, and comes before the first.
  TEGULA_STEP void fetch() {
    if (!Crew::is_core && rows_ > 0) next_ = own_[step_];
  }

  TEGULA_STEP void turn(Rotation rotation) {
    const auto c = static_cast<R>(rotation.c);
    const auto s = static_cast<R>(rotation.s);
    if constexpr (Crew::is_core) {
      for (int i = 0; i < rows_; ++i) {
        const R x = own_[i];
        const R y = own_[step_ + i];
        own_[i] = c * x + s * y;
        own_[step_ + i] = c * y - s * x;
      }
    } else {
      if (rows_ > 0) own_[0] = c * carried_ + s * next_;
      carried_ = c * next_ - s * carried_;
    }
    own_ += step_;
  }

  TEGULA_STEP void finish() {
    if (!Crew::is_core && rows_ > 0) own_[0] = carried_;
  }

 private:
  int rows_;
  int step_;
  R* own_;
  R carried_ = 0;
  R next_ = 0;
};

/// One sweep. Its first thread writes the result to a second matrix, since the others may still read the
/// first.
struct Sweep {
  Chain t;
  Chain result;
  int first;
  int last;
  bool writes;

  TEGULA_STEP void set_d(int i, double x) const {
    if (writes) result.d(i) = x;
  }
  TEGULA_STEP void set_e(int i, double x) const {
    if (writes && i >= first) result.e(i) = x;
  }
};

/// One with Wilkinson's shift.
template <class Turning>
TEGULA_STEP void sweep_tridiagonal(const Sweep& sweep, Turning& vectors) {
  const auto [t, result, first, last, writes] = sweep;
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
    vectors.fetch();
    const double b = turn.c * e;
    const Givens givens(g, turn.s * e);
    turn = givens.rotation;
    vectors.turn(turn);
    sweep.set_e(i - 1, givens.length);
    const double rest = d - moved;
    const double r = (next_d - rest) * turn.s + 2 * turn.c * b;
    moved = turn.s * r;
    sweep.set_d(i, rest + moved);
    g = turn.c * r - b;
    d = next_d;
    e = next_e;
  }
  sweep.set_d(last, d - moved);
  sweep.set_e(last - 1, g);
}

/// Demmel and Kahan's sweep without a shift, which subtracts nothing.
template <class Turning>
TEGULA_STEP void sweep_without_shift(const Sweep& sweep, Turning& u, Turning& v) {
  const auto [b, result, first, last, writes] = sweep;
  Rotation left{1, 0};
  Rotation right{1, 0};
  for (int i = first; i < last; ++i) {
    u.fetch();
    v.fetch();
    const Givens across(b.d(i) * right.c, b.e(i));
    right = across.rotation;
    v.turn(right);
    sweep.set_e(i - 1, left.s * across.length);
    const Givens down(left.c * across.length, b.d(i + 1) * right.s);
    left = down.rotation;
    u.turn(left);
    sweep.set_d(i, down.length);
  }
  const double rest = b.d(last) * right.c;
  sweep.set_d(last, rest * left.c);
  sweep.set_e(last - 1, rest * left.s);
}

/// Golub and Kahan's sweep. Its shift is the lesser singular value of the last two rows, unless that would
/// drown a small one.
template <class Turning>
TEGULA_STEP void sweep_bidiagonal(const Sweep& sweep, Turning& u, Turning& v) {
  const auto [b, result, first, last, writes] = sweep;
  double least = std::fabs(b.d(last));
  double most = least;
  for (int i = first; i < last; ++i) {
    least = std::min(least, std::fabs(b.d(i)));
    most = std::max({most, std::fabs(b.d(i)), std::fabs(b.e(i))});
  }
  if (least <= 0x1p-20 * most) return sweep_without_shift(sweep, u, v);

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
    u.fetch();
    v.fetch();
    const Givens across(f, bulge);
    const Rotation right = across.rotation;
    v.turn(right);
    sweep.set_e(i - 1, across.length);
    const Givens down(right.c * d + right.s * e, right.s * next_d);
    const Rotation left = down.rotation;
    u.turn(left);
    const double above = right.c * e - right.s * d;
    sweep.set_d(i, down.length);
    f = left.c * above + left.s * (right.c * next_d);
    d = left.c * (right.c * next_d) - left.s * above;
    bulge = left.s * next_e;
    e = left.c * next_e;
  }
  sweep.set_d(last, d);
  sweep.set_e(last - 1, f);
}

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
