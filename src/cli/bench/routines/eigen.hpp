#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/bench/spectrum.hpp"
#include "src/cli/check/eigenpairs.hpp"
#include "tegula/eigen.hpp"

namespace tegula::cli {

/// heevd or, if `generalized`, hegvd for A x = λ B x, on the lower triangles. The vectors overwrite the first
/// columns of A, and the eigenvalues lie on the host.
template <Scalar T>
class EigenProblem : public Problem<T> {
 public:
  EigenProblem(ProblemSpec spec, bool generalized)
      : a_({spec.n, spec.n, Structure::hermitian, 1}, spec.place()),
        b_({spec.n, generalized ? spec.n : 0, Structure::overlap, 2}, spec.place()),
        w_(spec.n),
        vectors_(!spec.values_only),
        options_(spec.eigen),
        wanted_{0, spec.n} {
    if (const auto* range = std::get_if<IndexRange>(&options_.subset)) wanted_ = *range;
  }

  /// That of one stage, without the tridiagonal solver, whose work depends on the matrix.
  double real_flops() const override {
    const auto n = static_cast<double>(a_.cols());
    const auto k = static_cast<double>(vectors_ ? count() : 0);
    return n * n * (generalized() ? 8 * n / 3 + 3 * k : 4 * n / 3 + 2 * k);
  }

  void reset() override {
    a_.reset(eigensolver_workspace);
    b_.reset(eigensolver_workspace);
    std::fill(w_.begin(), w_.end(), std::numeric_limits<Real<T>>::quiet_NaN());
  }

  Status run() override { return solve(vectors_, count(), options_); }

  PeerCall prepare(Peer<T>& peer) override { return peer.eigen(a_.view(), b_.view(), w_, vectors_, wanted_); }

  Outputs<T> outputs() override {
    return {{first_columns(vectors_ ? count() : 0)}, {}, {std::span(w_).first(count())}};
  }

  double error(CheckMethod method) override { return error_of(vectors_, count(), method); }

  std::vector<double> unproven_values() override {
    return vectors_ && count() == a_.cols() ? std::vector<double>() : scaled_values(0);
  }

  Reference reference(CheckMethod method) override {
    reset();
    const Status status = solve(true, a_.cols(), {.stages = options_.stages});
    return {scaled_values(wanted_.begin), status.ok() ? error_of(true, a_.cols(), method) : no_result};
  }

 private:
  bool generalized() const { return b_.cols() > 0; }
  Index count() const { return wanted_.end - wanted_.begin; }
  MatrixView<T> first_columns(Index k) { return a_.first_columns(k); }

  Status solve(bool vectors, Index k, const EigenOptions& options) {
    const MatrixView<T> a = a_.view();
    const std::span<Real<T>> w = std::span(w_).first(k);
    if (generalized()) {
      return vectors ? hegvd<T>(Pencil::ax_bx, Uplo::lower, a, b_.view(), w, first_columns(k), options)
                     : hegvd<T>(Pencil::ax_bx, Uplo::lower, a, b_.view(), w, options);
    }
    return vectors ? heevd<T>(Uplo::lower, a, w, first_columns(k), options)
                   : heevd<T>(Uplo::lower, a, w, options);
  }

  std::vector<double> scaled_values(Index first) const {
    std::vector<double> values(w_.begin() + first, w_.begin() + first + count());
    for (double& value : values) value /= eigenvalue_scale(a_.cols());
    return values;
  }

  /// ‖A V − B V Λ‖₁ / (n ‖A‖₁ ε) and ‖Vᴴ B V − I‖₁ / (n ε) of the first k pairs, where B is the identity or
  /// near it. It is infinite unless the eigenvalues are finite and ascend.
  double error_of(bool vectors, Index k, CheckMethod method) {
    const auto end = w_.begin() + k;
    if (!std::all_of(w_.begin(), end, is_finite<Real<T>>) || !std::is_sorted(w_.begin(), end))
      return no_result;
    if (!vectors) return 0;
    const Source<T> a = a_.original();
    Source<T> v = a_.current();
    v.cols = k;
    const auto a_times = [&](const Vectors<T>& x) { return multiply(a, x); };
    const auto b_times = [&](const Vectors<T>& x) { return generalized() ? multiply(b_.original(), x) : x; };
    const Misfit misfit = misfit_of<T>({a_times, a_times, b_times, b_times}, w_, v, method);
    const auto n = static_cast<double>(a.rows);
    return worse(test_ratio<T>(misfit.residual, n * norm_of<Norm::one>(a)),
                 test_ratio<T>(misfit.orthogonality, n));
  }

  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
  std::vector<Real<T>> w_;
  bool vectors_;
  EigenOptions options_;
  IndexRange wanted_;
};

}  // namespace tegula::cli
