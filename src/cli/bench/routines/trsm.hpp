#pragma once

#include <utility>

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "tegula/blas.hpp"

namespace tegula::cli {

/// b = L⁻¹ b for one column. L is the lower triangle of a positive definite matrix, and so well conditioned.
template <Scalar T>
class TrsmProblem : public Problem<T> {
 public:
  explicit TrsmProblem(ProblemSpec spec)
      : l_({spec.n, spec.n, Structure::positive_definite, 1}, spec.place()),
        b_({spec.n, 1, Structure::general, 2}, spec.place()) {}

  double real_flops() const override {
    return static_cast<double>(l_.rows()) * static_cast<double>(l_.cols());
  }

  void reset() override {
    if (!std::exchange(has_triangle_, true)) l_.generate();
    b_.reset();
  }

  Status run() override {
    trsm<T>(Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, l_.view(), b_.view());
    return {};
  }

  PeerCall prepare(Peer<T>& peer) override { return peer.trsv(l_.view(), b_.view()); }

  Outputs<T> outputs() override { return {{b_.view()}, {}}; }

  /// ‖b − L x‖₁ / (√n ‖b‖₁ ε). With L's small condition number, ‖b‖ can stand for ‖L‖ ‖x‖.
  double error(CheckMethod /*method*/) override {
    const Vectors<T> first = unit_vectors<T>(1, {0});
    const Vectors<T> b = multiply(b_.original(), first);
    const Vectors<T> product = multiply(l_.original(), multiply(b_.current(), first), Region::lower);
    return test_ratio<T>(largest_column_sum(add(b, -1, product)),
                         std::sqrt(b_.rows()) * largest_column_sum(b));
  }

 private:
  RandomMatrix<T> l_;
  RandomMatrix<T> b_;
  bool has_triangle_ = false;  ///< it is set once, since no call changes it
};

}  // namespace tegula::cli
