// One cycle of Saad's flexible GMRES for A d = r, on the host. The caller applies the preconditioner and A,
// so that it can do so for several systems at once.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/core/scalar.hpp"

namespace tegula::drivers {

template <Scalar T>
class Gmres {
 public:
  using Vector = std::vector<T>;

  /// It is done once the residual's 2-norm is `reduction` times that of r, whose largest entry is `size`.
  Gmres(Vector r, double size, double reduction) : size_(size) {
    for (T& entry : r) entry /= size;
    right_side_ = {add_to_basis(std::move(r))};
    goal_ = reduction * std::abs(right_side_.front());
  }

  bool is_done() const { return !(std::abs(right_side_.back()) > goal_); }

  /// The vector v to precondition next.
  const Vector& next() const { return basis_.back(); }

  /// Takes z ≈ A⁻¹ v, and w = A z.
  void extend(Vector z, Vector w) {
    directions_.push_back(std::move(z));
    Vector& column = triangle_.emplace_back();
    for (const Vector& v : basis_) {
      column.push_back(dot(v, w));
      add_multiple(-column.back(), v, w);
    }
    const double below = add_to_basis(std::move(w));

    for (std::size_t i = 0; i < rotations_.size(); ++i) rotations_[i].apply(column[i], column[i + 1]);
    const double diagonal = std::hypot(std::abs(column.back()), below);
    rotations_.push_back({column.back() / diagonal, below / diagonal});
    column.back() = diagonal;
    right_side_.push_back(0);
    rotations_.back().apply(right_side_.end()[-2], right_side_.back());
  }

  /// The combination of the directions that leaves the least residual.
  Vector solution() const {
    Vector d(basis_.front().size());
    Vector y = right_side_;
    for (std::size_t j = directions_.size(); j-- > 0;) {
      y[j] /= triangle_[j][j];
      for (std::size_t i = 0; i < j; ++i) y[i] -= triangle_[j][i] * y[j];
      add_multiple(size_ * y[j], directions_[j], d);
    }
    return d;
  }

 private:
  struct Rotation {
    T c;
    double s;

    void apply(T& upper, T& lower) const {
      const T turned = conjugate(c) * upper + s * lower;
      lower = c * lower - s * upper;
      upper = turned;
    }
  };

  static T dot(const Vector& x, const Vector& y) {
    T sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) sum += conjugate(x[i]) * y[i];
    return sum;
  }

  static void add_multiple(T alpha, const Vector& x, Vector& y) {
    for (std::size_t i = 0; i < x.size(); ++i) y[i] += alpha * x[i];
  }

  /// Returns the norm that it had.
  double add_to_basis(Vector v) {
    const double norm = std::sqrt(std::real(dot(v, v)));
    for (T& entry : v) entry /= norm;
    basis_.push_back(std::move(v));
    return norm;
  }

  double size_;
  double goal_ = 0;
  std::vector<Vector> basis_;
  std::vector<Vector> directions_;
  std::vector<Vector> triangle_;  ///< the columns of the Hessenberg matrix, after the rotations
  std::vector<Rotation> rotations_;
  Vector right_side_;  ///< rotated too; its last entry is the residual's norm
};

}  // namespace tegula::drivers
