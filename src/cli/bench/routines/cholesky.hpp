#pragma once

#include "src/cli/bench/stackable.hpp"
#include "tegula/cholesky.hpp"

namespace tegula::cli {

/// potrf on the lower triangle or, if it `solves`, posv with one right-hand side.
template <Scalar T>
class CholeskyProblem : public StackableProblem<T> {
 public:
  CholeskyProblem(ProblemSpec spec, bool solves)
      : StackableProblem<T>(spec),
        a_(this->random({spec.n, spec.n, Structure::positive_definite, 1})),
        b_(this->random({spec.n, solves ? 1 : 0, Structure::general, 2})) {}

  double real_flops() const override {
    const auto n = static_cast<double>(a_.cols());
    return n * n * n / 3 + (solves() ? 2 * n * n : 0);
  }

  void reset() override {
    a_.reset();
    b_.reset();
  }

  CallStatus run() override {
    if (solves()) return this->call([](auto a, auto b) { return posv<T>(Uplo::lower, a, b); }, a_, b_);
    return this->call([](auto a) { return potrf<T>(Uplo::lower, a); }, a_);
  }

  PeerCall prepare(Peer<T>& peer) override { return peer.cholesky(a_.stack(), b_.stack()); }

  Outputs<T> outputs() override { return {{a_.view(), b_.view()}, {}}; }

  double error(CheckMethod method) override {
    return this->worst([&](Index k) { return error_of(k, method); }, a_, b_);
  }

 private:
  /// ‖L Lᴴ − A‖₁ / (n ‖A‖₁ ε), as in LAPACK's pot01, and the solution's ratio.
  double error_of(Index k, CheckMethod method) {
    const Source<T> a = a_.original(k);
    const Source<T> l = a_.current(k);
    const auto times = [&](const Vectors<T>& x) {
      return add(multiply(l, multiply_adjoint(l, x, Region::lower), Region::lower), -1, multiply(a, x));
    };
    const double a_norm = norm_of<Norm::one>(a);
    const double factor = test_ratio<T>(one_norm<T>({a.rows, a.cols, times, times}, method),
                                        static_cast<double>(a.cols) * a_norm);
    return solves() ? worse(factor, solution_ratio(a, a_norm, b_.original(k), b_.current(k))) : factor;
  }

  bool solves() const { return b_.cols() > 0; }

  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
};

}  // namespace tegula::cli
