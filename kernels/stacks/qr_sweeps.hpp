// One sweep of the implicit QR iteration on a small tridiagonal or bidiagonal matrix, in double precision.
// Every thread runs it, and turns its own row of the vectors while it waits for the next rotation.
#pragma once

#include "kernels/stacks/crews.hpp"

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

}  // namespace tegula::kernels::stacks
