#pragma once

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/bench/result_vector.hpp"
#include "tegula/mixed.hpp"

namespace tegula::cli {

/// posv_mixed on the lower triangle, or gesv_mixed, with one right-hand side. The peer solves in double
/// precision.
template <DoubleScalar T>
class MixedProblem : public Problem<T> {
 public:
  MixedProblem(ProblemSpec spec, Structure structure)
      : a_({spec.n, spec.n, structure, 1}, spec.place()),
        b_({spec.n, 1, Structure::general, 2}, spec.place()),
        x_({spec.n, 1, Structure::general, 3}, spec.place()),
        pivots_(spec.n, spec),
        is_general_(structure == Structure::general) {}

  double real_flops() const override {
    const auto n = static_cast<double>(a_.cols());
    return (is_general_ ? 2 : 1) * n * n * n / 3 + 2 * n * n;
  }

  void reset() override {
    for (RandomMatrix<T>* matrix : {&a_, &b_, &x_}) matrix->reset();
  }

  CallStatus run() override {
    last_ = is_general_ ? gesv_mixed(a_.view(), pivots_.view(), b_.view(), x_.view())
                        : posv_mixed(Uplo::lower, a_.view(), b_.view(), x_.view());
    return last_;
  }

  std::optional<MixedStatus> refinement() const override { return last_; }

  PeerCall prepare(Peer<T>& peer) override {
    return is_general_ ? peer.lu(a_.stack(), pivots_.stack(), b_.stack())
                       : peer.cholesky(a_.stack(), b_.stack());
  }

  Outputs<T> outputs() override { return {{x_.view()}, {}}; }

  double error(CheckMethod /*method*/) override {
    const Source<T> a = a_.original();
    return solution_ratio(a, norm_of<Norm::one>(a), b_.original(), x_.current());
  }

 private:
  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
  RandomMatrix<T> x_;
  ResultVector<Index> pivots_;
  bool is_general_;
  MixedStatus last_;
};

}  // namespace tegula::cli
