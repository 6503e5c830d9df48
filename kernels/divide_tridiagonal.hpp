// Cuppen's divide and conquer for the eigenvalues of a tridiagonal T, as rules for kernels/divide.hpp:
// T = diag(T₁, T₂) + |e| u uᵀ, with u = (0 … 0 1, ±1 0 … 0), at every off-diagonal entry e.
#pragma once

#include "kernels/divide.hpp"

namespace tegula::kernels {
namespace divide {

class Tridiagonal {
 public:
  /// The value of a single row.
  TEGULA_ANYWHERE static double leaf(Tile<double> t, Index i) {
    return t(i, 0) - (i > 0 ? fabs(t(i - 1, 1)) : 0) - fabs(t(i, 1));
  }

  /// Which of the root's values, in ascending order, goes to a place of the result, and as what.
  TEGULA_ANYWHERE static Index rank(Index place, Index /*n*/) { return place; }
  TEGULA_ANYWHERE static double result(double value) { return value; }

  /// For one merge, whose members are sorted.
  TEGULA_ANYWHERE Tridiagonal(const Level& level, Node node) : rho_(2 * fabs(level.tie(node))) {
    const Range rows = node.rows();
    const double size = fmax(rho_, fmax(-level.members[rows.begin].value, level.members[rows.end - 1].value));
    tolerance_ = fmax(2 * level.epsilon * size, 0x1p-150);  // which keeps all squares in range
  }

  TEGULA_ANYWHERE double rho() const { return rho_; }

  /// Scales the member's z, so that all have a length of at most 1, and says whether it counts.
  TEGULA_ANYWHERE bool activate(Member& member) const {
    member.z *= M_SQRT1_2;
    return rho_ * fabs(member.z) > tolerance_;
  }

  /// Whether the member's value is as good as the group's, whose weight is the norm of its z.
  TEGULA_ANYWHERE bool joins(Pole group, const Member& member) const {
    const double squares = group.weight * group.weight + member.z * member.z;
    return fabs((member.value - group.at) * group.weight * member.z) <= tolerance_ * squares;
  }

 private:
  double rho_;
  double tolerance_ = 0;
};

}  // namespace divide

template <class Worker>
void divide_and_conquer(Worker& worker, Tile<double> t, double epsilon, std::byte* tree, double* values) {
  divide::solve<divide::Tridiagonal>(worker, t, epsilon, {tree, t.rows}, values);
}

}  // namespace tegula::kernels
