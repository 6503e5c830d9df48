#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/check/reflectors.hpp"
#include "src/cli/support/flops.hpp"
#include "tegula/qr.hpp"

namespace tegula::cli {

/// geqrf. `tau` lies on the host.
template <Scalar T>
class QrProblem : public Problem<T> {
 public:
  explicit QrProblem(ProblemSpec spec)
      : a_({spec.m, spec.n, Structure::general, 1}, spec.place()), tau_(std::min(spec.m, spec.n)) {}

  double real_flops() const override { return qr_flops(a_.rows(), a_.cols()); }

  void reset() override {
    a_.reset();
    std::fill(tau_.begin(), tau_.end(), std::numeric_limits<Real<T>>::quiet_NaN());
  }

  Status run() override {
    geqrf<T>(a_.view(), tau_);
    return {};
  }

  PeerCall prepare(Peer<T>& peer) override { return peer.qr(a_.view(), tau_); }

  Outputs<T> outputs() override { return {{a_.view(), {tau_.data(), std::ssize(tau_), 1}}, {}}; }

  /// ‖Qᴴ A − R‖₁ / (m ‖A‖₁ ε) and ‖Qᴴ Q − I‖₁ / (m ε), as in LAPACK's qrt01.
  double error(CheckMethod method) override {
    const Source<T> a = a_.original();
    const Source<T> qr = a_.current();
    const auto q_times = [&](Op op, const Vectors<T>& x) { return multiply_by_q<T>(op, qr, tau_, x); };
    const auto times = [&](const Vectors<T>& x) {
      Vectors<T> r = multiply(qr, x, Region::upper);
      for (auto& column : r) column.resize(a.rows);
      return add(q_times(Op::adjoint, multiply(a, x)), -1, r);
    };
    const auto adjoint_times = [&](const Vectors<T>& x) {
      return add(multiply_adjoint(a, q_times(Op::none, x)), -1, multiply_adjoint(qr, x, Region::upper));
    };
    const auto gram_times = [&](const Vectors<T>& x) {
      return add(q_times(Op::adjoint, q_times(Op::none, x)), -1, x);
    };
    const auto m = static_cast<double>(a.rows);
    return worse(
        test_ratio<T>(one_norm<T>({a.rows, a.cols, times, adjoint_times}, method), m * norm_of<Norm::one>(a)),
        test_ratio<T>(one_norm<T>({a.rows, a.rows, gram_times, gram_times}, method), m));
  }

 private:
  RandomMatrix<T> a_;
  std::vector<T> tau_;
};

}  // namespace tegula::cli
