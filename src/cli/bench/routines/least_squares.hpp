#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "src/cli/bench/stackable.hpp"
#include "src/cli/check/least_squares.hpp"
#include "src/cli/support/flops.hpp"
#include "tegula/qr.hpp"

namespace tegula::cli {

/// gels with one right-hand side, which for a tall A is far from its range.
template <Scalar T>
class LeastSquaresProblem : public StackableProblem<T> {
 public:
  explicit LeastSquaresProblem(ProblemSpec spec)
      : StackableProblem<T>(spec),
        a_(this->random({spec.m, spec.n, Structure::general, 1})),
        b_(this->random({std::max(spec.m, spec.n), 1, Structure::general, 2})) {}

  double real_flops() const override { return least_squares_flops(a_.rows(), a_.cols(), 1); }

  void reset() override {
    a_.reset(2);  // The CUDA peer takes a wide matrix's adjoint, and as much again to apply Q.
    b_.reset();
  }

  /// A large random square matrix can be singular to single precision, so only an exact zero stops it.
  CallStatus run() override {
    return this->call([](auto a, auto b) { return gels<T>(Op::none, a, b, {.tolerance = 0.0}); }, a_, b_);
  }

  PeerCall prepare(Peer<T>& peer) override { return peer.least_squares(a_.stack(), b_.stack()); }

  Outputs<T> outputs() override {
    const MatrixView<T> b = b_.view();
    return {{b.layout() == Layout::block_cyclic ? b : b.block(0, 0, a_.cols(), 1)}, {}};
  }

  double error(CheckMethod /*method*/) override {
    return this->worst([&](Index k) { return error_of(k); }, a_, b_);
  }

 private:
  using Column = std::vector<Wide<T>>;

  /// The optimality if A is tall, and else the residual and the distance of x from the range of Aᴴ, each over
  /// √max(m, n) ε. With LAPACK's max(m, n), any x would pass in single precision at large sizes.
  double error_of(Index k) {
    const Source<T> a = a_.original(k);
    const Column b = first_rows(b_.original(k), a.rows);
    const Column x = first_rows(b_.current(k), a.cols);
    const Vectors<T> r = add(Vectors<T>{b}, -1, multiply(a, {x}));
    const double scale = std::sqrt(static_cast<double>(b_.rows()));
    if (a.rows > a.cols) {
      const double b_length = length_of(b.data(), a.rows);
      return test_ratio<T>(
          optimality_error(multiply_adjoint(a, r)[0].data(), x.data(), b_length, column_lengths(a)), scale);
    }
    const std::vector<double> rows = row_lengths(a);
    const double residual =
        test_ratio<T>(consistency_error(r[0].data(), length_of(x.data(), a.cols), rows), scale);
    if (a.rows == a.cols) return residual;
    // The call left the L of A = L Q, and the least solution is Aᴴ y with y = (L Lᴴ)⁻¹ b.
    const Column y = solve_lower(Op::adjoint, a_.current(k), solve_lower(Op::none, a_.current(k), b));
    const Vectors<T> gap = add(Vectors<T>{x}, -1, multiply_adjoint(a, {y}));
    return worse(residual,
                 test_ratio<T>(length_of(gap[0].data(), a.cols), scale * weighted_length(y.data(), rows)));
  }

  static Column first_rows(const Source<T>& b, Index rows) {
    const T* const entries = b.fetch(0, 1).data();
    return Column(entries, entries + rows);
  }

  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
};

}  // namespace tegula::cli
