#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "src/cli/bench/spectrum.hpp"
#include "src/cli/bench/stackable.hpp"
#include "src/cli/check/eigenpairs.hpp"
#include "tegula/eigen.hpp"

namespace tegula::cli {

/// heevd or, if `generalized`, hegvd for A x = λ B x, on the lower triangles. The vectors overwrite the first
/// columns of A.
template <Scalar T>
class EigenProblem : public StackableProblem<T> {
 public:
  EigenProblem(ProblemSpec spec, bool generalized)
      : StackableProblem<T>(spec),
        a_(this->random({spec.n, spec.n, Structure::hermitian, 1})),
        b_(this->random({spec.n, generalized ? spec.n : 0, Structure::overlap, 2})),
        w_(spec.n, spec),
        vectors_(!spec.values_only),
        options_(spec.eigen),
        wanted_{0, spec.n} {
    if (const auto* range = std::get_if<IndexRange>(&options_.subset)) wanted_ = *range;
  }

  /// That of one stage, without the tridiagonal solver, whose work depends on the matrix.
  double real_flops() const override {
    const auto n = static_cast<double>(a_.cols());
    const auto k = static_cast<double>(vectors_ ? wanted_count() : 0);
    return n * n * (generalized() ? 8 * n / 3 + 3 * k : 4 * n / 3 + 2 * k);
  }

  void reset() override {
    a_.reset(eigensolver_workspace);
    b_.reset(eigensolver_workspace);
    w_.fill(std::numeric_limits<Real<T>>::quiet_NaN());
  }

  CallStatus run() override { return solve(vectors_, wanted_count(), options_); }

  PeerCall prepare(Peer<T>& peer) override {
    return peer.eigen(a_.stack(), b_.stack(), w_.stack(), vectors_, wanted_);
  }

  Outputs<T> outputs() override {
    return {{a_.first_columns(vectors_ ? wanted_count() : 0)}, {}, {w_.view().first(wanted_count())}};
  }

  double error(CheckMethod method) override { return worst_error(vectors_, wanted_count(), method); }

  std::vector<double> unproven_values() override {
    return vectors_ && wanted_count() == a_.cols() ? std::vector<double>() : scaled_values(0);
  }

  Reference reference(CheckMethod method) override {
    reset();
    const CallStatus status = solve(true, a_.cols(), {.stages = options_.stages});
    return {scaled_values(wanted_.begin), status.ok() ? worst_error(true, a_.cols(), method) : no_result};
  }

 private:
  bool generalized() const { return b_.cols() > 0; }
  Index wanted_count() const { return wanted_.end - wanted_.begin; }

  CallStatus solve(bool vectors, Index k, const EigenOptions& options) {
    const auto on = [&](auto a, auto b, auto w, auto... z) -> CallStatus {
      if (generalized()) return hegvd<T>(Pencil::ax_bx, Uplo::lower, a, b, w, z..., options);
      return heevd<T>(Uplo::lower, a, w, z..., options);
    };
    const auto with = [&](auto a, auto b, auto w, auto z) { return vectors ? on(a, b, w, z) : on(a, b, w); };
    if (this->count()) return with(a_.stack(), b_.stack(), w_.stack(k), a_.stack(k));
    return with(a_.view(), b_.view(), w_.view().first(k), a_.first_columns(k));
  }

  std::vector<double> scaled_values(Index first) {
    return w_.scaled(first, first + wanted_count(), eigenvalue_scale(a_.cols()));
  }

  double worst_error(bool vectors, Index k, CheckMethod method) {
    return this->worst([&](Index member) { return error_of(member, vectors, k, method); }, a_, w_);
  }

  /// ‖A V − B V Λ‖₁ / (n ‖A‖₁ ε) and ‖Vᴴ B V − I‖₁ / (n ε) of the first k pairs, where B is the identity or
  /// near it. It is infinite unless the eigenvalues are finite and ascend.
  double error_of(Index member, bool vectors, Index k, CheckMethod method) {
    const std::span<const Real<T>> w = w_.current(member).first(k);
    if (!std::ranges::all_of(w, is_finite<Real<T>>) || !std::ranges::is_sorted(w)) return no_result;
    if (!vectors) return 0;
    const Source<T> a = a_.original(member);
    const Source<T> b = b_.original(member);
    Source<T> v = a_.current(member);
    v.cols = k;
    const auto a_times = [&](const Vectors<T>& x) { return multiply(a, x); };
    const auto b_times = [&](const Vectors<T>& x) { return generalized() ? multiply(b, x) : x; };
    const Misfit misfit = misfit_of<T>({a_times, a_times, b_times, b_times}, w, v, method);
    const auto n = static_cast<double>(a.rows);
    return worse(test_ratio<T>(misfit.residual, n * norm_of<Norm::one>(a)),
                 test_ratio<T>(misfit.orthogonality, n));
  }

  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
  ResultVector<Real<T>> w_;
  bool vectors_;
  EigenOptions options_;
  IndexRange wanted_;
};

}  // namespace tegula::cli
