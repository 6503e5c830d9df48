// Solving a square system: the choice of method, and the verdict on its result.
#pragma once

#include <optional>
#include <string>

#include "src/cli/support/report.hpp"
#include "tegula/matrix.hpp"
#include "tegula/mixed.hpp"

namespace tegula::cli {

template <Scalar T>
struct Solution {
  Matrix<T> x;
  std::string method;
  std::string failure;  ///< empty if X is finite and accurate
  double seconds = 0;   ///< of the factorizations and the triangular solves
  /// The largest ‖b − A x‖₁ / (‖A‖₁ ‖x‖₁) over the columns, or for a wide A the consistency_error(), and
  /// the same over n ε.
  std::optional<double> backward_error;
  std::optional<double> scaled_residual;
  std::optional<Index> rank;   ///< of a rectangular A in which QR has found a dependence
  bool has_least_norm = true;  ///< where there is a rank
  /// For that or a tall A, the largest ‖b − A x‖₂ and optimality_error() over the columns.
  std::optional<double> residual_norm;
  std::optional<RelativeError> optimality;
  std::optional<double> rcond;  ///< the estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁), which takes factors in double
  std::optional<MixedStatus> refinement;
};

/// The host memory that the arguments of solve() and its copies take together.
double solve_bytes(Index n, Index right_hand_sides, bool complex, bool mixed);

/// Solves A X = B, in double or complex double. Without B, it is A times a column of ones. If `mixed`, the
/// first attempt factors A in single precision.
template <Scalar T>
Solution<T> solve(Matrix<T> a, std::optional<Matrix<T>> b, bool mixed);

}  // namespace tegula::cli
