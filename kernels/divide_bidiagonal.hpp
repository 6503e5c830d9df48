// Gu and Eisenstat's divide and conquer for the singular values of an upper bidiagonal B, as rules for
// kernels/divide.hpp. The values in its merges are squares, and its vectors are the right ones.
//
// B gets a last column of zeros. A node has some columns, and the rows that lie wholly in them, which are one
// fewer. So it has one null vector, whose value alone is exactly 0. The row between two children is the z of
// their merge. It couples to one combination of their null vectors, and the other is the node's.
#pragma once

#include "kernels/divide.hpp"

namespace tegula::kernels {
namespace divide {

class Bidiagonal {
 public:
  TEGULA_ANYWHERE static double leaf(Tile<double> /*b*/, Index /*column*/) { return 0; }

  /// The root's values go in descending order. Those of the size of the least tolerance are its own making.
  TEGULA_ANYWHERE static Index rank(Index place, Index n) { return n - 1 - place; }
  TEGULA_ANYWHERE static double result(double square) { return square < 0x1p-180 ? 0 : sqrt(square); }

  TEGULA_ANYWHERE Bidiagonal(const Level& level, Node node)
      : is_alone_(node.rows().size() == 1),
        alpha_(is_alone_ ? 0 : level.t(node.child(0).rows().end - 1, 0)),
        beta_(fabs(level.tie(node))) {
    // Deflation is judged on the values themselves: on their squares it would lose the small ones.
    const double size = fmax(fmax(fabs(alpha_), beta_), sqrt(level.members[node.rows().end - 1].value));
    tolerance_ = fmax(2 * level.epsilon * size, 0x1p-100);
    length_ = ldexp(2.0, ilogb(sqrt(alpha_ * alpha_ + beta_ * beta_ + tolerance_ * tolerance_)));
  }

  TEGULA_ANYWHERE double rho() const { return length_ * length_; }

  /// The pole at 0 is never deflated, and no other comes closer to it than the tolerance.
  TEGULA_ANYWHERE bool activate(Member& member) const {
    const bool is_null = member.value == 0;
    double z = member.z * (member.half == 0 ? alpha_ : beta_);
    if (is_null && member.half == 0 && fabs(z) < tolerance_) z = tolerance_;
    member.z = z / length_;
    if (is_null) return !is_alone_;
    if (fabs(z) <= tolerance_) return false;
    member.value = fmax(member.value, tolerance_ * tolerance_);
    return true;
  }

  TEGULA_ANYWHERE bool joins(Pole group, const Member& member) const {
    return group.at == 0 ? member.value == 0 : sqrt(member.value) - sqrt(group.at) <= tolerance_;
  }

 private:
  bool is_alone_;
  double alpha_;
  double beta_;
  double tolerance_ = 0;
  double length_ = 0;  ///< a power of two above that of z
};

/// Turns the tree of the right vectors v into that of the left ones, u = M v / σ. M has z in its first row,
/// which gives -1, and the children's values on its diagonal. The left partner of a node's null vector is the
/// row after the node's own, which its parent or a later merge takes in.
struct TurnLeft {
  tree::Tree tree;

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

template <class Worker>
void divide_bidiagonal(Worker& worker, Tile<double> b, double epsilon, std::byte* tree, double* values) {
  divide::solve<divide::Bidiagonal>(worker, b, epsilon, {tree, b.rows + 1}, values);
}

template <class Worker>
void turn_left(Worker& worker, Index n, Tile<std::byte> right, Tile<std::byte> left) {
  copy_bytes(worker, right, left);
  const tree::Tree arrays(left.data, n);
  for_each_index(worker, n * arrays.depth, divide::TurnLeft{arrays});
}

}  // namespace tegula::kernels
