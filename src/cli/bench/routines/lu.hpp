#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "src/cli/bench/stackable.hpp"
#include "tegula/lu.hpp"

namespace tegula::cli {

/// getrf or, if it `solves`, gesv with one right-hand side.
template <Scalar T>
class LuProblem : public StackableProblem<T> {
 public:
  LuProblem(ProblemSpec spec, bool solves)
      : StackableProblem<T>(spec),
        a_(this->random({spec.m, spec.n, Structure::general, 1})),
        b_(this->random({spec.m, solves ? 1 : 0, Structure::general, 2})),
        pivots_(std::min(spec.m, spec.n), spec) {}

  double real_flops() const override {
    const auto k = static_cast<double>(pivots_.size());
    const auto longer = static_cast<double>(std::max(a_.rows(), a_.cols()));
    return k * k * (longer - k / 3) + (solves() ? 2 * k * k : 0);
  }

  void reset() override {
    a_.reset();
    b_.reset();
    pivots_.fill(0);
  }

  CallStatus run() override {
    if (solves()) return this->call([](auto... all) { return gesv<T>(all...); }, a_, pivots_, b_);
    return this->call([](auto... all) { return getrf<T>(all...); }, a_, pivots_);
  }

  PeerCall prepare(Peer<T>& peer) override { return peer.lu(a_.stack(), pivots_.stack(), b_.stack()); }

  Outputs<T> outputs() override { return {{a_.view(), b_.view()}, pivots_.view()}; }

  double error(CheckMethod method) override {
    return this->worst([&](Index k) { return error_of(k, method); }, a_, b_, pivots_);
  }

 private:
  using Pivots = std::span<const Index>;

  /// ‖L U − Pᵀ A‖₁ / (n ‖A‖₁ ε), as in LAPACK's get01, and the solution's ratio. It is infinite if the
  /// pivots are not those of partial pivoting.
  double error_of(Index k, CheckMethod method) {
    const Source<T> a = a_.original(k);
    const Source<T> lu = a_.current(k);
    const Pivots pivots = pivots_.current(k);
    if (!are_in_range(pivots) || norm_of<Norm::max>(lu, Region::unit_lower) > largest_multiplier) {
      return no_result;
    }
    const auto times = [&](const Vectors<T>& x) {
      return add(multiply(lu, multiply(lu, x, Region::upper), Region::unit_lower), -1,
                 exchange_rows(pivots, multiply(a, x), true));
    };
    const auto adjoint_times = [&](const Vectors<T>& x) {
      return add(multiply_adjoint(lu, multiply_adjoint(lu, x, Region::unit_lower), Region::upper), -1,
                 multiply_adjoint(a, exchange_rows(pivots, x, false)));
    };
    const double a_norm = norm_of<Norm::one>(a);
    const double factors = test_ratio<T>(one_norm<T>({a.rows, a.cols, times, adjoint_times}, method),
                                         static_cast<double>(a.cols) * a_norm);
    return solves() ? worse(factors, solution_ratio(a, a_norm, b_.original(k), b_.current(k))) : factors;
  }

  /// Complex pivots are chosen by |re| + |im|, which allows √2. The rest is for a rounded quotient.
  static constexpr double largest_multiplier =
      (is_complex<T> ? 1.4142135623730951 : 1) * (1 + 8 * roundoff<T>);

  bool solves() const { return b_.cols() > 0; }

  bool are_in_range(Pivots pivots) const {
    for (Index i = 0; i < std::ssize(pivots); ++i) {
      if (pivots[i] <= i || pivots[i] > a_.rows()) return false;
    }
    return true;
  }

  static Vectors<T> exchange_rows(Pivots pivots, Vectors<T> x, bool forward) {
    const Index count = std::ssize(pivots);
    for (auto& column : x) {
      for (Index step = 0; step < count; ++step) {
        const Index i = forward ? step : count - 1 - step;
        std::swap(column[i], column[pivots[i] - 1]);
      }
    }
    return x;
  }

  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
  ResultVector<Index> pivots_;
};

}  // namespace tegula::cli
