#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "src/cli/bench/spectrum.hpp"
#include "src/cli/bench/stackable.hpp"
#include "src/cli/check/singular_triplets.hpp"
#include "src/cli/support/flops.hpp"
#include "tegula/svd.hpp"

namespace tegula::cli {

/// gesvd with the thin U and Vᴴ, or without vectors.
template <Scalar T>
class SvdProblem : public StackableProblem<T> {
 public:
  explicit SvdProblem(ProblemSpec spec)
      : StackableProblem<T>(spec),
        a_(this->random({spec.m, spec.n, Structure::general, 1})),
        s_(std::min(spec.m, spec.n), spec),
        vectors_(!spec.values_only),
        sides_(sides_for(vectors_)) {}

  /// That of a direct reduction to bidiagonal form and of its reflectors' products with the vectors, without
  /// the bidiagonal solver, whose work depends on the matrix.
  double real_flops() const override {
    const double entries = static_cast<double>(a_.rows()) * static_cast<double>(a_.cols());
    return 2 * qr_flops(a_.rows(), a_.cols()) + (vectors_ ? 4 * entries * static_cast<double>(s_.size()) : 0);
  }

  /// Only a peer overwrites A. The vectors are set so that an earlier call's cannot pass for this one's.
  void reset() override {
    for (RandomMatrix<T>* matrix : {&a_, &sides_.u, &sides_.vh}) matrix->reset(workspace);
    s_.fill(std::numeric_limits<Real<T>>::quiet_NaN());
  }

  CallStatus run() override { return vectors_ ? decompose(sides_.u, sides_.vh) : decompose(); }

  PeerCall prepare(Peer<T>& peer) override {
    return peer.svd(a_.stack(), s_.stack(), sides_.u.stack(), sides_.vh.stack());
  }

  Outputs<T> outputs() override { return {{sides_.u.view(), sides_.vh.view()}, {}, {s_.view()}}; }

  double error(CheckMethod method) override { return worst_error(sides_, method); }

  std::vector<double> unproven_values() override {
    if (vectors_) return {};
    return s_.scaled(0, s_.size(), singular_value_scale(a_.rows(), a_.cols()));
  }

  Reference reference(CheckMethod method) override {
    reset();
    Sides sides = sides_for(true);
    const CallStatus status = decompose(sides.u, sides.vh);
    return {unproven_values(), status.ok() ? worst_error(sides, method) : no_result};
  }

 private:
  /// The matrices to leave room for on the device, for our workspace or a peer's.
  static constexpr std::size_t workspace = 12;

  struct Sides {
    RandomMatrix<T> u;
    RandomMatrix<T> vh;
  };

  Sides sides_for(bool vectors) const {
    const Index k = vectors ? s_.size() : 0;
    return {this->random({a_.rows(), k, Structure::general, 2}),
            this->random({k, vectors ? a_.cols() : 0, Structure::general, 3})};
  }

  CallStatus decompose(auto&... sides) {
    return this->call([](auto... all) { return gesvd<T>(all...); }, a_, s_, sides...);
  }

  double worst_error(Sides& sides, CheckMethod method) {
    return this->worst([&](Index k) { return error_of(k, sides, method); }, s_, sides.u, sides.vh);
  }

  /// ‖U diag(s) Vᴴ − A‖₁ / (max(m, n) ‖A‖₁ ε), ‖Uᴴ U − I‖₁ / (m ε) and ‖Vᴴ V − I‖₁ / (n ε), if there are
  /// vectors. It is infinite unless the values are finite, descend and are not negative.
  double error_of(Index k, Sides& sides, CheckMethod method) {
    const std::span<const Real<T>> s = s_.current(k);
    const auto is_legal = [](Real<T> value) { return is_finite(value) && value >= 0; };
    if (!std::all_of(s.begin(), s.end(), is_legal) || !std::is_sorted(s.begin(), s.end(), std::greater())) {
      return no_result;
    }
    if (sides.u.cols() == 0) return 0;
    const Source<T> a = a_.original(k);
    const SvdMisfit misfit = misfit_of<T>(a, sides.u.current(k), s, sides.vh.current(k), method);
    const auto m = static_cast<double>(a.rows);
    const auto n = static_cast<double>(a.cols);
    return worse(test_ratio<T>(misfit.residual, std::max(m, n) * norm_of<Norm::one>(a)),
                 worse(test_ratio<T>(misfit.left, m), test_ratio<T>(misfit.right, n)));
  }

  RandomMatrix<T> a_;
  ResultVector<Real<T>> s_;
  bool vectors_;
  Sides sides_;
};

}  // namespace tegula::cli
