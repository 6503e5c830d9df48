#pragma once

#include <algorithm>
#include <limits>

#include "src/cli/bench/stackable.hpp"
#include "src/cli/check/reflectors.hpp"
#include "src/cli/support/flops.hpp"
#include "tegula/qr.hpp"

namespace tegula::cli {

/// geqrf.
template <Scalar T>
class QrProblem : public StackableProblem<T> {
 public:
  explicit QrProblem(ProblemSpec spec)
      : StackableProblem<T>(spec),
        a_(this->random({spec.m, spec.n, Structure::general, 1})),
        tau_(std::min(spec.m, spec.n), spec) {}

  double real_flops() const override { return qr_flops(a_.rows(), a_.cols()); }

  void reset() override {
    a_.reset();
    tau_.fill(std::numeric_limits<Real<T>>::quiet_NaN());
  }

  CallStatus run() override {
    const auto factor = [](auto a, auto tau) {
      geqrf<T>(a, tau);
      return Status();
    };
    return this->call(factor, a_, tau_);
  }

  PeerCall prepare(Peer<T>& peer) override { return peer.qr(a_.stack(), tau_.stack()); }

  Outputs<T> outputs() override { return {{a_.view(), tau_.stack().first()}, {}}; }

  double error(CheckMethod method) override {
    return this->worst([&](Index k) { return error_of(k, method); }, a_, tau_);
  }

 private:
  /// ‖Qᴴ A − R‖₁ / (m ‖A‖₁ ε) and ‖Qᴴ Q − I‖₁ / (m ε), as in LAPACK's qrt01.
  double error_of(Index k, CheckMethod method) {
    const Source<T> a = a_.original(k);
    const Source<T> qr = a_.current(k);
    const auto q_times = [&](Op op, const Vectors<T>& x) {
      return multiply_by_q<T>(op, qr, tau_.current(k), x);
    };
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

  RandomMatrix<T> a_;
  ResultVector<T> tau_;
};

}  // namespace tegula::cli
