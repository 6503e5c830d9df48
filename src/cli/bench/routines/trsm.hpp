#pragma once

#include <utility>

#include "src/cli/bench/stackable.hpp"
#include "tegula/blas.hpp"

namespace tegula::cli {

/// b = L⁻¹ b for one column. L is the lower triangle of a positive definite matrix, and so well conditioned.
template <Scalar T>
class TrsmProblem : public StackableProblem<T> {
 public:
  explicit TrsmProblem(ProblemSpec spec)
      : StackableProblem<T>(spec),
        l_(this->random({spec.n, spec.n, Structure::positive_definite, 1})),
        b_(this->random({spec.n, 1, Structure::general, 2})) {}

  double real_flops() const override {
    return static_cast<double>(l_.rows()) * static_cast<double>(l_.cols());
  }

  void reset() override {
    if (!std::exchange(has_triangle_, true)) l_.generate();
    b_.reset();
  }

  CallStatus run() override {
    const auto solve = [](auto l, auto b) {
      trsm<T>(Side::left, Uplo::lower, Op::none, Diag::non_unit, 1, l, b);
      return Status();
    };
    return this->call(solve, l_, b_);
  }

  PeerCall prepare(Peer<T>& peer) override { return peer.trsv(l_.stack(), b_.stack()); }

  Outputs<T> outputs() override { return {{b_.view()}, {}}; }

  double error(CheckMethod /*method*/) override {
    return this->worst([&](Index k) { return error_of(k); }, b_);
  }

 private:
  /// ‖b − L x‖₁ / (√n ‖b‖₁ ε). With L's small condition number, ‖b‖ can stand for ‖L‖ ‖x‖.
  double error_of(Index k) {
    const Vectors<T> first = unit_vectors<T>(1, {0});
    const Vectors<T> b = multiply(b_.original(k), first);
    const Vectors<T> product = multiply(l_.original(k), multiply(b_.current(k), first), Region::lower);
    return test_ratio<T>(largest_column_sum(add(b, -1, product)),
                         std::sqrt(b_.rows()) * largest_column_sum(b));
  }

  RandomMatrix<T> l_;
  RandomMatrix<T> b_;
  bool has_triangle_ = false;  ///< it is set once, since no call changes it
};

}  // namespace tegula::cli
