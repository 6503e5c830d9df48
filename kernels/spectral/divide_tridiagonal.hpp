// Cuppen's divide and conquer for the eigenvalues of a tridiagonal T, as rules for
// kernels/spectral/divide.hpp: T = diag(T₁, T₂) + u uᵀ, with u = (0 … 0 √p, ±√q 0 … 0) and p q = e², at every
// off-diagonal entry e.
#pragma once

#include "kernels/spectral/divide.hpp"
#include "kernels/spectral/polish.hpp"

namespace tegula::kernels {
namespace divide {

class Tridiagonal {
 public:
  /// The value of a single row.
  TEGULA_ANYWHERE static double leaf(const Level& level, Index i) {
    return level.t(i, 0) - tear_below(level, i - 1).lower - tear_below(level, i).upper;
  }

  /// Which of the root's values, in ascending order, goes to a place of the result, and as what.
  TEGULA_ANYWHERE static Index rank(Index place, Index /*n*/) { return place; }
  TEGULA_ANYWHERE static double result(double value) { return value; }

  /// The value of a pole or a root of the merge that has this unit.
  TEGULA_ANYWHERE static double value(double pole, double unit) { return pole * unit; }

  /// The rules of one merge.
  TEGULA_ANYWHERE Tridiagonal(const Level& level, Node node) : tolerance_(2 * level.epsilon) {
    if (node.rows().size() == 1) return;
    const Torn torn = tear_below(level, node.child(0).rows().end - 1);
    const double sum = torn.upper + torn.lower;
    if (sum == 0) return;
    unit_ = ldexp(1.0, ilogb(sum));
    per_unit_ = 1 / unit_;
    rho_ = sum * per_unit_;
    upper_z_ = sqrt(torn.upper / sum);
    lower_z_ = sqrt(torn.lower / sum);
  }

  TEGULA_ANYWHERE double unit() const { return unit_; }
  TEGULA_ANYWHERE double rho() const { return rho_; }

  /// Scales the member's z, so that all have a length of at most 1, and says whether it counts. If it does,
  /// its value becomes a pole.
  TEGULA_ANYWHERE bool activate(Member& member) const {
    member.z *= member.half == 0 ? upper_z_ : lower_z_;
    const double pole = member.value * per_unit_;
    const double pull = rho_ * member.z * member.z;
    if (pull <= least_square || pull <= tolerance_ * tolerance_ * fabs(pole)) return false;
    if (4 * rho_ <= tolerance_ * fabs(pole)) return false;
    member.value = pole;
    return true;
  }

  /// Whether the member's pole is as good as the group's, whose weight is the norm of its z.
  TEGULA_ANYWHERE bool joins(Pole group, const Member& member) const {
    const double gap = member.value - group.at;
    const double left_over = gap * group.weight * member.z;
    const double allowed = tolerance_ * (group.weight * group.weight + member.z * member.z);
    return gap <= least_square || left_over * left_over <= allowed * allowed * fabs(group.at * member.value);
  }

 private:
  /// The p and q that a tear takes from the diagonal.
  struct Torn {
    double upper;
    double lower;
  };

  /// The tear between rows i and i + 1. It takes more from the larger diagonal entry, so that a small one is
  /// not drowned, but never more than T's own entries. Nothing is taken where e is negligible beside both.
  TEGULA_ANYWHERE static Torn tear_below(const Level& level, Index i) {
    if (i < 0 || i + 1 >= level.t.rows) return {0, 0};
    const double e = fabs(level.t(i, 1));
    const double above = fabs(level.t(i, 0));
    const double below = fabs(level.t(i + 1, 0));
    if (e <= fmax(level.epsilon / 4 * sqrt(above) * sqrt(below), least_unit)) return {0, 0};
    const double large = fmax(above, below);
    const double more = large <= e ? e : fmin(sqrt(large) / sqrt(fmin(above, below)) * e, large);
    const double less = e / more * e;
    return above >= below ? Torn{more, less} : Torn{less, more};
  }

  double tolerance_;
  double unit_ = 1;
  double per_unit_ = 1;
  double rho_ = 0;
  double upper_z_ = 0;
  double lower_z_ = 0;
};

}  // namespace divide

/// Finds all of T's eigenvalues, and writes in `tree` how each node's eigenvectors follow from its
/// children's. T is stored as kernels/spectral/sturm.hpp says.
template <class Worker>
void divide_and_conquer(Worker& worker, Tile<double> t, double epsilon, std::byte* tree, double* values) {
  divide::solve<divide::Tridiagonal>(worker, t, epsilon, {tree, t.rows}, values);
  polish(worker, t, epsilon, {values, t.rows, 1});
}

// The same in three parts: each half of T, and then the root. The `halves` keep the tree so far, and its
// pairs.

constexpr Index pairs_offset(Index n) { return round_up(tree_bytes(n), alignof(divide::Pair)); }
constexpr Index halves_bytes(Index n) { return pairs_offset(n) + n * Index{sizeof(divide::Pair)}; }

/// It reads that half's rows of T, and one more on either side.
template <class Worker>
void conquer_half(Worker& worker, Tile<double> t, double epsilon, int half, std::byte* halves) {
  divide::Level all = divide::make_level(worker, t, epsilon, {halves, t.rows});
  all.pairs = reinterpret_cast<divide::Pair*>(halves + pairs_offset(t.rows));
  divide::solve_up_to<divide::Tridiagonal>(worker, all, Node{t.rows}.child(half));
}

/// It leaves the halves unchanged, so that the vectors of their children can be formed meanwhile.
template <class Worker>
void conquer_root(Worker& worker, Tile<double> t, double epsilon, std::byte* halves, std::byte* tree,
                  double* values) {
  const Index n = t.rows;
  const divide::Level all = divide::make_level(worker, t, epsilon, {tree, n});
  const auto take = [&](Index offset, Index bytes, void* target) {
    copy_bytes(worker, {halves + offset, bytes, 1, bytes},
               {static_cast<std::byte*>(target), bytes, 1, bytes});
  };
  take(0, tree_bytes(n), tree);
  take(pairs_offset(n), halves_bytes(n) - pairs_offset(n), all.pairs);
  divide::merge_level<divide::Tridiagonal>(worker, all, {n}, 0);
  for_each_index(worker, n, divide::FileRoot<divide::Tridiagonal>{all, values});
  polish(worker, t, epsilon, {values, n, 1});
}

}  // namespace tegula::kernels
