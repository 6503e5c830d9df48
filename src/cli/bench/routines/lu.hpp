#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "tegula/lu.hpp"

namespace tegula::cli {

/// getrf or, if it `solves`, gesv with one right-hand side. The pivots lie on the host.
template <Scalar T>
class LuProblem : public Problem<T> {
 public:
  LuProblem(ProblemSpec spec, bool solves)
      : a_({spec.m, spec.n, Structure::general, 1}, spec.place()),
        b_({spec.m, solves ? 1 : 0, Structure::general, 2}, spec.place()),
        pivots_(std::min(spec.m, spec.n)) {}

  double real_flops() const override {
    const auto k = static_cast<double>(pivots_.size());
    const auto longer = static_cast<double>(std::max(a_.rows(), a_.cols()));
    return k * k * (longer - k / 3) + (solves() ? 2 * k * k : 0);
  }

  void reset() override {
    a_.reset();
    b_.reset();
    std::fill(pivots_.begin(), pivots_.end(), 0);
  }

  Status run() override { return solves() ? gesv(a_.view(), pivots_, b_.view()) : getrf(a_.view(), pivots_); }

  PeerCall prepare(Peer<T>& peer) override { return peer.lu(a_.view(), pivots_, b_.view()); }

  Outputs<T> outputs() override { return {{a_.view(), b_.view()}, pivots_}; }

  /// ‖L U − Pᵀ A‖₁ / (n ‖A‖₁ ε), as in LAPACK's get01, and the solution's ratio. It is infinite if the
  /// pivots are not those of partial pivoting.
  double error(CheckMethod method) override {
    const Source<T> a = a_.original();
    const Source<T> lu = a_.current();
    if (!pivots_in_range() || norm_of<Norm::max>(lu, Region::unit_lower) > largest_multiplier) {
      return no_result;
    }
    const auto times = [&](const Vectors<T>& x) {
      return add(multiply(lu, multiply(lu, x, Region::upper), Region::unit_lower), -1,
                 exchange_rows(multiply(a, x), true));
    };
    const auto adjoint_times = [&](const Vectors<T>& x) {
      return add(multiply_adjoint(lu, multiply_adjoint(lu, x, Region::unit_lower), Region::upper), -1,
                 multiply_adjoint(a, exchange_rows(x, false)));
    };
    const double a_norm = norm_of<Norm::one>(a);
    const double factors = test_ratio<T>(one_norm<T>({a.rows, a.cols, times, adjoint_times}, method),
                                         static_cast<double>(a.cols) * a_norm);
    return solves() ? worse(factors, solution_ratio(a, a_norm, b_.original(), b_.current())) : factors;
  }

 private:
  /// Complex pivots are chosen by |re| + |im|, which allows √2. The rest is for a rounded quotient.
  static constexpr double largest_multiplier =
      (is_complex<T> ? 1.4142135623730951 : 1) * (1 + 8 * roundoff<T>);

  bool solves() const { return b_.cols() > 0; }

  bool pivots_in_range() const {
    for (Index i = 0; i < std::ssize(pivots_); ++i) {
      if (pivots_[i] <= i || pivots_[i] > a_.rows()) return false;
    }
    return true;
  }

  Vectors<T> exchange_rows(Vectors<T> x, bool forward) const {
    const Index count = std::ssize(pivots_);
    for (auto& column : x) {
      for (Index step = 0; step < count; ++step) {
        const Index i = forward ? step : count - 1 - step;
        std::swap(column[i], column[pivots_[i] - 1]);
      }
    }
    return x;
  }

  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
  std::vector<Index> pivots_;
};

}  // namespace tegula::cli
