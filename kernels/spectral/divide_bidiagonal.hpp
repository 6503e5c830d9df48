// Gu and Eisenstat's divide and conquer for the singular values of an upper bidiagonal B, as rules for
// kernels/spectral/divide.hpp. The poles in its merges are squares, and its vectors are the right ones.
//
// B gets a last column of zeros. A node has some columns, and the rows that lie wholly in them, which are one
// fewer. So it has one null vector, whose value alone is exactly 0. The row between two children is the z of
// their merge. It couples to one combination of their null vectors, and the other is the node's.
#pragma once

#include "kernels/spectral/divide.hpp"
#include "kernels/spectral/polish.hpp"

namespace tegula::kernels {
namespace divide {

class Bidiagonal {
 public:
  TEGULA_ANYWHERE static double leaf(const Level& /*level*/, Index /*column*/) { return 0; }

  /// The root's values go in descending order.
  TEGULA_ANYWHERE static Index rank(Index place, Index n) { return n - 1 - place; }
  TEGULA_ANYWHERE static double result(double value) { return value <= least_unit ? 0 : value; }

  /// Only a null vector's value may be 0.
  TEGULA_ANYWHERE static double value(double pole, double unit) {
    return pole == 0 ? 0 : fmax(sqrt(pole) * unit, least_unit);
  }

  /// The unit is a power of two above the length of z.
  TEGULA_ANYWHERE Bidiagonal(const Level& level, Node node)
      : is_alone_(node.rows().size() == 1), tolerance_(2 * level.epsilon) {
    const double alpha = is_alone_ ? 0 : level.t(node.child(0).rows().end - 1, 0);
    const double beta = fabs(level.tie(node));
    unit_ = ldexp(2.0, ilogb(fmax(hypot(alpha, beta), least_unit)));
    per_unit_ = 1 / unit_;
    alpha_ = alpha * per_unit_;
    beta_ = beta * per_unit_;
  }

  TEGULA_ANYWHERE double unit() const { return unit_; }
  TEGULA_ANYWHERE static double rho() { return 1; }

  /// The pole at 0 is never deflated. Dropping a z that is negligible beside its own member's value changes
  /// every singular value by that fraction at most.
  TEGULA_ANYWHERE bool activate(Member& member) const {
    constexpr double least = 0x1p-100;
    static_assert(least * least == least_square);
    member.z *= member.half == 0 ? alpha_ : beta_;
    if (member.value == 0) {
      if (member.half == 0 && fabs(member.z) < least) member.z = least;
      return !is_alone_;
    }
    const double size = member.value * per_unit_;
    if (fabs(member.z) <= fmax(tolerance_ * size, least)) return false;
    member.value = fmax(size * size, least_square);
    return true;
  }

  TEGULA_ANYWHERE bool joins(Pole group, const Member& member) const {
    if (group.at == 0) return member.value == 0;
    return member.value - group.at <= fmax(2 * tolerance_ * member.value, least_square);
  }

 private:
  bool is_alone_;
  double tolerance_;
  double unit_ = 1;
  double per_unit_ = 1;
  double alpha_ = 0;  ///< the two entries of the row between the children, in units
  double beta_ = 0;
};

/// The tridiagonal matrix whose eigenvalues are B's singular values and their negatives.
struct GolubKahan {
  Tile<double> b;
  Tile<double> t;

  TEGULA_ANYWHERE void move(Shift shift) { shift(b.data, t.data); }

  TEGULA_ANYWHERE void operator()(Index i) const {
    t(i, 0) = 0;
    t(i, 1) = b(i / 2, i % 2);
  }
};

/// Turns the tree of the right vectors v into that of the left ones, u = M v / σ. M has z in its first row,
/// which gives -1, and the children's values on its diagonal. The left partner of a node's null vector is the
/// row after the node's own, which its parent or a later merge takes in.
struct TurnLeft {
  tree::Tree tree;

  TEGULA_ANYWHERE void move(Shift shift) { tree.move(shift); }

  TEGULA_ANYWHERE void operator()(Index index) const {
    const auto level = static_cast<int>(index / tree.n);
    const Index i = index % tree.n;
    Column& column = tree.columns(level)[i];
    if (column.kind == Kind::root) column.factor /= sqrt(column.root.origin + column.root.offset);
    if (column.kind == Kind::rotated && column.group == 0) {
      column.factor = 0;
      column.own = 1;
    }

    const Node node = Node::holding(i, tree.n, level);
    const int half = i < node.child(0).rows().end ? 0 : 1;
    if (i - node.child(half).rows().begin >= tree.layouts[node.id()].active(half)) return;
    tree::Row& row = tree.rows(level)[i];
    row.numerator *= sqrt(row.pole);
    if (row.place != node.rows().begin) return;
    constexpr double far = 0x1p200;  // -far / (far - σ²) = -1
    row.pole = far;
    row.numerator = -far;
  }
};

}  // namespace divide

/// Finds B's singular values in descending order, and the tree of its right vectors. B is stored as
/// kernels/spectral/sturm.hpp says of T. The tree, `values` and the vectors have the order n + 1, and the
/// last of each is surplus.
template <class Worker>
void divide_bidiagonal(Worker& worker, Tile<double> b, double epsilon, std::byte* tree, double* values) {
  const Index n = b.rows;
  divide::solve<divide::Bidiagonal>(worker, b, epsilon, {tree, n + 1}, values);
  const Tile<double> t = scratch<double>(worker, 2 * n, 2);
  for_each_index(worker, 2 * n, divide::GolubKahan{b, t});
  polish(worker, t, epsilon, {values + n - 1, n, -1});
}

/// The tree of the left vectors, from that of the right ones. `n` is their order.
template <class Worker>
void turn_left(Worker& worker, Index n, Tile<std::byte> right, Tile<std::byte> left) {
  copy_bytes(worker, right, left);
  const tree::Tree arrays(left.data, n);
  for_each_index(worker, n * arrays.depth, divide::TurnLeft{arrays});
}

}  // namespace tegula::kernels
