#pragma once

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/bench/result_vector.hpp"
#include "src/cli/check/indefinite.hpp"
#include "tegula/indefinite.hpp"

namespace tegula::cli {

/// sytrf or hetrf on the lower triangle of a random matrix, in which most steps interchange rows.
template <Scalar T>
class IndefiniteProblem : public Problem<T> {
 public:
  IndefiniteProblem(ProblemSpec spec, bool is_hermitian)
      : a_({spec.n, spec.n, Structure::general, 1}, spec.place()),
        pivots_(spec.n, spec),
        is_hermitian_(is_hermitian) {}

  double real_flops() const override {
    const auto n = static_cast<double>(a_.cols());
    return n * n * n / 3;
  }

  void reset() override {
    a_.reset();
    pivots_.fill(0);
  }

  CallStatus run() override {
    has_hermitian_factors_ = is_hermitian_;
    return is_hermitian_ ? hetrf(Uplo::lower, a_.view(), pivots_.view())
                         : sytrf(Uplo::lower, a_.view(), pivots_.view());
  }

  /// A peer without hetrf takes the triangle as symmetric, which is as much work.
  PeerCall prepare(Peer<T>& peer) override {
    const bool is_hermitian = is_hermitian_ && peer.has_hetrf();
    return [this, is_hermitian, call = peer.indefinite(a_.view(), pivots_.view(), is_hermitian)] {
      has_hermitian_factors_ = is_hermitian;
      return call();
    };
  }

  Outputs<T> outputs() override { return {{a_.view()}, pivots_.view()}; }

  /// ‖L D Lᴴ − A‖₁ / (n ‖A‖₁ ε), as in LAPACK's het01.
  double error(CheckMethod method) override {
    const std::span<const Index> pivots = pivots_.current(0);
    if (!are_legal(pivots)) return no_result;
    const LowerTriangle<T> a(a_.original(), has_hermitian_factors_);
    const LowerTriangle<T> factors(a_.current(), has_hermitian_factors_);
    const auto times = [&](const Vectors<T>& x) {
      return add(factors.factors_times(pivots, x), -1, a.times(x));
    };
    const auto adjoint_times = [&](const Vectors<T>& x) {
      return has_hermitian_factors_ ? times(x) : conjugated(times(conjugated(x)));
    };
    return test_ratio<T>(one_norm<T>({a_.rows(), a_.cols(), times, adjoint_times}, method),
                         static_cast<double>(a_.cols()) * a.one_norm());
  }

 private:
  static bool are_legal(std::span<const Index> pivots) {
    const Index n = std::ssize(pivots);
    for (Index i = 0; i < n; ++i) {
      const Index own = pivots[i];
      if (own < 0) ++i;  // to the second row of a block
      if (i == n || pivots[i] != own) return false;
      if (own < -n || own > n || std::abs(own) <= i) return false;
    }
    return true;
  }

  static Vectors<T> conjugated(Vectors<T> x) {
    for (auto& column : x) {
      for (auto& entry : column) entry = conjugate(entry);
    }
    return x;
  }

  RandomMatrix<T> a_;
  ResultVector<Index> pivots_;
  bool is_hermitian_;
  bool has_hermitian_factors_ = false;
};

}  // namespace tegula::cli
