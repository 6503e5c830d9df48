#pragma once

#include <utility>

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "tegula/blas.hpp"

namespace tegula::cli {

/// C = C − A B, where A and C are m × n.
template <Scalar T>
class GemmProblem : public Problem<T> {
 public:
  explicit GemmProblem(ProblemSpec spec)
      : a_({spec.m, spec.n, Structure::general, 1}, spec.place()),
        b_({spec.n, spec.n, Structure::general, 2}, spec.place()),
        c_({spec.m, spec.n, Structure::general, 3}, spec.place()) {}

  double real_flops() const override {
    const auto n = static_cast<double>(c_.cols());
    return 2 * static_cast<double>(c_.rows()) * n * n;
  }

  void reset() override {
    if (!std::exchange(has_factors_, true)) {
      a_.generate();
      b_.generate();
    }
    c_.reset();
  }

  CallStatus run() override {
    gemm<T>(Op::none, Op::none, -1, a_.view(), b_.view(), 1, c_.view());
    return {};
  }

  PeerCall prepare(Peer<T>& peer) override { return peer.gemm(a_.view(), b_.view(), c_.view()); }

  Outputs<T> outputs() override { return {{c_.view()}, {}}; }

  /// ‖C − C₀ + A B‖₁ / ((‖A‖₁ ‖B‖₁ + ‖C₀‖₁) ε). As in the tests of the BLAS, there is no factor n.
  double error(CheckMethod method) override {
    const Source<T> a = a_.original();
    const Source<T> b = b_.original();
    const Source<T> before = c_.original();
    const Source<T> after = c_.current();
    const auto times = [&](const Vectors<T>& x) {
      return add(add(multiply(after, x), -1, multiply(before, x)), 1, multiply(a, multiply(b, x)));
    };
    const auto adjoint_times = [&](const Vectors<T>& x) {
      return add(add(multiply_adjoint(after, x), -1, multiply_adjoint(before, x)), 1,
                 multiply_adjoint(b, multiply_adjoint(a, x)));
    };
    return test_ratio<T>(one_norm<T>({c_.rows(), c_.cols(), times, adjoint_times}, method),
                         norm_of<Norm::one>(a) * norm_of<Norm::one>(b) + norm_of<Norm::one>(before));
  }

 private:
  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
  RandomMatrix<T> c_;
  bool has_factors_ = false;  ///< A and B are set once, since no call changes them
};

}  // namespace tegula::cli
