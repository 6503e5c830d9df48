#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "src/cli/bench/problem.hpp"
#include "src/cli/bench/random_matrix.hpp"
#include "src/cli/check/least_squares.hpp"
#include "src/cli/support/error.hpp"
#include "src/cli/support/flops.hpp"
#include "tegula/least_squares.hpp"

namespace tegula::cli {

/// gelsd with one right-hand side, and a matrix of half the full rank.
template <Scalar T>
class AnyRankProblem : public Problem<T> {
 public:
  explicit AnyRankProblem(ProblemSpec spec)
      : a_({spec.m, spec.n, Structure::half_rank, 1}, spec.place()),
        b_({std::max(spec.m, spec.n), 1, Structure::general, 2}, spec.place()) {}

  /// That of gels, so that the rates compare as the times do.
  double real_flops() const override { return least_squares_flops(a_.rows(), a_.cols(), 1); }

  void reset() override {
    a_.reset(workspace);
    b_.reset();
  }

  CallStatus run() override {
    const RankStatus status = gelsd<T>(a_.view(), b_.view());
    rank_ = status.rank();
    return status;
  }

  PeerCall prepare(Peer<T>& /*peer*/) override {
    throw BadInput("gelsd has no peer; leave out --peer, and compare with gels");
  }

  Outputs<T> outputs() override {
    const MatrixView<T> b = b_.view();
    return {{b.layout() == Layout::block_cyclic ? b : b.block(0, 0, a_.cols(), 1)}, {}};
  }

  /// The optimality, and how far x is from the least norm, at which equal columns have equal shares. Both are
  /// over √max(m, n) ε, as for gels.
  double error(CheckMethod /*method*/) override {
    const Source<T> a = a_.original();
    const Index rank = half_rank(a.rows, a.cols);
    if (rank_ != rank) return no_result;
    if (rank == 0) return 0;
    const Column b = first_rows(b_.original(), a.rows);
    const Column x = first_rows(b_.current(), a.cols);
    const Vectors<T> gradient = multiply_adjoint(a, add(Vectors<T>{b}, -1, multiply(a, {x})));
    const std::vector<double> columns = column_lengths(a);
    const double b_length = length_of(b.data(), a.rows);
    Column gap = x;
    for (Index j = 0; j < a.cols; ++j) gap[j] -= x[j % rank];
    const double optimality = optimality_error(gradient[0].data(), x.data(), b_length, columns);
    const double excess =
        weighted_length(gap.data(), columns) / (b_length + weighted_length(x.data(), columns));
    return test_ratio<T>(worse(optimality, excess), std::sqrt(static_cast<double>(b_.rows())));
  }

 private:
  using Column = std::vector<Wide<T>>;

  /// The matrices to leave room for on the device.
  static constexpr std::size_t workspace = 8;

  static Column first_rows(const Source<T>& b, Index rows) {
    const T* const entries = b.fetch(0, 1).data();
    return Column(entries, entries + rows);
  }

  RandomMatrix<T> a_;
  RandomMatrix<T> b_;
  Index rank_ = 0;
};

}  // namespace tegula::cli
