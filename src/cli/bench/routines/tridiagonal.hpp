#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/bench/spectrum.hpp"
#include "tegula/tridiagonal.hpp"

namespace tegula::cli {

/// hetrd or hetrd_2stage on the lower triangle. Q overwrites A; d, e and tau lie on the host.
template <Scalar T>
class TridiagonalProblem : public Problem<T> {
 public:
  TridiagonalProblem(ProblemSpec spec, Stages stages)
      : a_({spec.n, spec.n, Structure::hermitian, 1}, spec.place()),
        d_(spec.n),
        e_(std::max<Index>(0, spec.n - 1)),
        tau_(e_.size()),
        stages_(stages),
        with_q_(!spec.values_only) {}

  double real_flops() const override {
    const auto n = static_cast<double>(a_.cols());
    return 4 * n * n * n / 3;
  }

  void reset() override {
    a_.reset(eigensolver_workspace);
    std::fill(d_.begin(), d_.end(), std::numeric_limits<Real<T>>::quiet_NaN());
    std::fill(e_.begin(), e_.end(), std::numeric_limits<Real<T>>::quiet_NaN());
  }

  CallStatus run() override { return reduce(with_q_); }

  PeerCall prepare(Peer<T>& peer) override { return peer.tridiagonal(a_.view(), d_, e_, tau_, with_q_); }

  Outputs<T> outputs() override { return {{a_.first_columns(with_q_ ? a_.cols() : 0)}, {}, {d_, e_}}; }

  double error(CheckMethod method) override { return error_of(with_q_, method); }

  /// Two right reductions may differ widely in T, but not in its eigenvalues.
  std::vector<double> unproven_values() override {
    if (with_q_) return {};
    std::vector<double> values = sample_eigenvalues({d_.begin(), d_.end()}, {e_.begin(), e_.end()});
    for (double& value : values) value /= eigenvalue_scale(a_.cols());
    return values;
  }

  Reference reference(CheckMethod method) override {
    reset();
    const Status status = reduce(true);
    return {unproven_values(), status.ok() ? error_of(true, method) : no_result};
  }

 private:
  Status reduce(bool with_q) {
    const MatrixView<T> a = a_.view();
    if (stages_ == Stages::one) return hetrd<T>(Uplo::lower, a, d_, e_, tau_);
    return with_q ? hetrd_2stage<T>(Uplo::lower, a, d_, e_, a, tau_)
                  : hetrd_2stage<T>(Uplo::lower, a, d_, e_);
  }

  /// op(Q) X, by the library, as only it can read the Q of two stages.
  Vectors<T> q_times(Op op, Vectors<T> x) {
    Matrix<T> c(a_.rows(), std::ssize(x));
    for (Index k = 0; k < c.cols(); ++k) {
      for (Index i = 0; i < c.rows(); ++i) c(i, k) = static_cast<T>(x[k][i]);
    }
    if (stages_ == Stages::one) {
      unmtr<T>(Side::left, Uplo::lower, op, a_.view(), tau_, c.view());
    } else {
      unmtr_2stage<T>(Side::left, op, a_.view(), tau_, c.view());
    }
    for (Index k = 0; k < c.cols(); ++k) std::copy_n(&c(0, k), c.rows(), x[k].begin());
    return x;
  }

  Vectors<T> t_times(const Vectors<T>& x) const {
    Vectors<T> y = x;
    for (std::size_t k = 0; k < x.size(); ++k) {
      for (std::size_t i = 0; i < d_.size(); ++i) y[k][i] *= static_cast<double>(d_[i]);
      for (std::size_t i = 0; i < e_.size(); ++i) {
        y[k][i] += static_cast<double>(e_[i]) * x[k][i + 1];
        y[k][i + 1] += static_cast<double>(e_[i]) * x[k][i];
      }
    }
    return y;
  }

  /// ‖Q T Qᴴ − A‖₁ / (n ‖A‖₁ ε) and ‖Q Qᴴ − I‖₁ / (n ε), as in LAPACK's het21.
  double error_of(bool with_q, CheckMethod method) {
    const auto finite = [](const auto& v) { return std::all_of(v.begin(), v.end(), is_finite<Real<T>>); };
    if (!finite(d_) || !finite(e_)) return no_result;
    if (!with_q) return 0;
    const Source<T> a = a_.original();
    const auto times = [&](const Vectors<T>& x) {
      return add(q_times(Op::none, t_times(q_times(Op::adjoint, x))), -1, multiply(a, x));
    };
    const auto gram_times = [&](const Vectors<T>& x) {
      return add(q_times(Op::none, q_times(Op::adjoint, x)), -1, x);
    };
    const auto n = static_cast<double>(a.rows);
    return worse(
        test_ratio<T>(one_norm<T>({a.rows, a.cols, times, times}, method), n * norm_of<Norm::one>(a)),
        test_ratio<T>(one_norm<T>({a.rows, a.cols, gram_times, gram_times}, method), n));
  }

  RandomMatrix<T> a_;
  std::vector<Real<T>> d_;
  std::vector<Real<T>> e_;
  std::vector<T> tau_;
  Stages stages_;
  bool with_q_;
};

}  // namespace tegula::cli
