#pragma once

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "tegula/cholesky.hpp"

namespace tegula::cli {

/// potrf on the lower triangle or, if it `solves`, posv with one right-hand side.
template <Scalar T>
class CholeskyProblem : public Problem<T> {
 public:
  CholeskyProblem(ProblemSpec spec, bool solves)
      : a_({spec.n, spec.n, Structure::positive_definite, 1}, spec.place()),
        b_({spec.n, solves ? 1 : 0, Structure::general, 2}, spec.place()) {}

  double real_flops() const override {
    const auto n = static_cast<double>(a_.cols());
    return n * n * n / 3 + (solves() ? 2 * n * n : 0);
  }

  void reset() override {
    a_.reset();
    b_.reset();
  }

  Status run() override {
    return solves() ? posv(Uplo::lower, a_.view(), b_.view()) : potrf(Uplo::lower, a_.view());
  }

  PeerCall prepare(Peer<T>& peer) override { return peer.cholesky(a_.view(), b_.view()); }

  Outputs<T> outputs() override { return {{a_.view(), b_.view()}, {}}; }

  /// ‖L Lᴴ − A‖₁ / (n ‖A‖₁ ε), as in LAPACK's pot01, and the solution's ratio.
  double error(CheckMethod method) override {
    const Source<T> a = a_.original();
    const Source<T> l = a_.current();
    const auto times = [&](const Vectors<T>& x) {
      return add(multiply(l, multiply_adjoint(l, x, Region::lower), Region::lower), -1, multiply(a, x));
    };
    const double a_norm = norm_of<Norm::one>(a);
    const double factor = test_ratio<T>(one_norm<T>({a.rows, a.cols, times, times}, method),
                                        static_cast<double>(a.cols) * a_norm);
    return solves() ? worse(factor, solution_ratio(a, a_norm, b_.original(), b_.current())) : factor;
  }

 private:
  bool solves() const { return b_.cols() > 0; }

  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
};

}  // namespace tegula::cli
