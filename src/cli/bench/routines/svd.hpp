#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/bench/spectrum.hpp"
#include "src/cli/check/singular_triplets.hpp"
#include "src/cli/support/flops.hpp"
#include "tegula/svd.hpp"

namespace tegula::cli {

/// gesvd with the thin U and Vᴴ, or without vectors. The singular values lie on the host.
template <Scalar T>
class SvdProblem : public Problem<T> {
 public:
  explicit SvdProblem(ProblemSpec spec)
      : a_({spec.m, spec.n, Structure::general, 1}, spec.place()),
        s_(std::min(spec.m, spec.n)),
        place_(spec.place()),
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
    std::fill(s_.begin(), s_.end(), std::numeric_limits<Real<T>>::quiet_NaN());
  }

  Status run() override {
    return vectors_ ? gesvd<T>(a_.view(), s_, sides_.u.view(), sides_.vh.view()) : gesvd<T>(a_.view(), s_);
  }

  PeerCall prepare(Peer<T>& peer) override {
    return peer.svd(a_.view(), s_, sides_.u.view(), sides_.vh.view());
  }

  Outputs<T> outputs() override { return {{sides_.u.view(), sides_.vh.view()}, {}, {s_}}; }

  double error(CheckMethod method) override { return error_of(sides_, method); }

  std::vector<double> unproven_values() override {
    if (vectors_) return {};
    std::vector<double> values(s_.begin(), s_.end());
    for (double& value : values) value /= singular_value_scale(a_.rows(), a_.cols());
    return values;
  }

  Reference reference(CheckMethod method) override {
    reset();
    Sides sides = sides_for(true);
    const Status status = gesvd<T>(a_.view(), s_, sides.u.view(), sides.vh.view());
    return {unproven_values(), status.ok() ? error_of(sides, method) : no_result};
  }

 private:
  /// The matrices to leave room for on the device, for our workspace or a peer's.
  static constexpr std::size_t workspace = 12;

  struct Sides {
    RandomMatrix<T> u;
    RandomMatrix<T> vh;
  };

  Sides sides_for(bool vectors) const {
    const Index k = vectors ? std::ssize(s_) : 0;
    return {RandomMatrix<T>({a_.rows(), k, Structure::general, 2}, place_),
            RandomMatrix<T>({k, vectors ? a_.cols() : 0, Structure::general, 3}, place_)};
  }

  /// ‖U diag(s) Vᴴ − A‖₁ / (max(m, n) ‖A‖₁ ε), ‖Uᴴ U − I‖₁ / (m ε) and ‖Vᴴ V − I‖₁ / (n ε), if there are
  /// vectors. It is infinite unless the values are finite, descend and are not negative.
  double error_of(Sides& sides, CheckMethod method) {
    const auto is_legal = [](Real<T> value) { return is_finite(value) && value >= 0; };
    if (!std::all_of(s_.begin(), s_.end(), is_legal) ||
        !std::is_sorted(s_.begin(), s_.end(), std::greater())) {
      return no_result;
    }
    if (sides.u.cols() == 0) return 0;
    const Source<T> a = a_.original();
    const SvdMisfit misfit = misfit_of<T>(a, sides.u.current(), s_, sides.vh.current(), method);
    const auto m = static_cast<double>(a.rows);
    const auto n = static_cast<double>(a.cols);
    return worse(test_ratio<T>(misfit.residual, std::max(m, n) * norm_of<Norm::one>(a)),
                 worse(test_ratio<T>(misfit.left, m), test_ratio<T>(misfit.right, n)));
  }

  RandomMatrix<T> a_;
  std::vector<Real<T>> s_;
  Place place_;
  bool vectors_;
  Sides sides_;
};

}  // namespace tegula::cli
