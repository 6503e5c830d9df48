#pragma once

#include <vector>

#include "src/cli/bench/operand.hpp"
#include "src/cli/bench/problem.hpp"
#include "tegula/mixed.hpp"

namespace tegula::cli {

/// posv_mixed on the lower triangle, or gesv_mixed, with one right-hand side. The peer solves in double
/// precision.
template <DoubleScalar T>
class MixedProblem : public Problem<T> {
 public:
  MixedProblem(Shape shape, Structure structure)
      : a_({shape.n, shape.n, structure, 1}, shape.place()),
        b_({shape.n, 1, Structure::general, 2}, shape.place()),
        x_({shape.n, 1, Structure::general, 3}, shape.place()),
        pivots_(shape.n),
        is_general_(structure == Structure::general) {}

  double real_flops() const override {
    const auto n = static_cast<double>(a_.cols());
    return (is_general_ ? 2 : 1) * n * n * n / 3 + 2 * n * n;
  }

  void reset() override {
    for (Operand<T>* operand : {&a_, &b_, &x_}) operand->reset();
  }

  Status run() override {
    last_ = is_general_ ? gesv_mixed(a_.view(), pivots_, b_.view(), x_.view())
                        : posv_mixed(Uplo::lower, a_.view(), b_.view(), x_.view());
    return last_;
  }

  std::optional<MixedStatus> refinement() const override { return last_; }

  PeerCall prepare(Peer<T>& peer) override {
    return is_general_ ? peer.lu(a_.view(), pivots_, b_.view()) : peer.cholesky(a_.view(), b_.view());
  }

  Outputs<T> outputs() override { return {{x_.view()}, {}}; }

  double error(CheckMethod /*method*/) override {
    const Source<T> a = a_.original();
    return solution_ratio(a, norm_of<Norm::one>(a), b_.original(), x_.current());
  }

 private:
  Operand<T> a_;
  Operand<T> b_;
  Operand<T> x_;
  std::vector<Index> pivots_;
  bool is_general_;
  MixedStatus last_;
};

}  // namespace tegula::cli
