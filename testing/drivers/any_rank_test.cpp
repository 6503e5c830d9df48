#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(AnyRank);

/// A = U diag(s) Vᴴ, whose values fall from 2 towards 1 and are then zero.
struct Known {
  Dense a;
  Dense pseudoinverse;
  Dense s;
};

/// The first columns of a product of random reflectors.
Dense orthonormal(Trial& trial, Index rows, Index cols) {
  Dense q(rows, cols);
  for (Index j = 0; j < cols; ++j) q(j, j) = 1;
  for (Index count = 0; count < std::min<Index>(cols, 8); ++count) {
    const Dense v = trial.matrix(rows, 1);
    q = q - (2.0 / (adjoint(v) * v)(0, 0)) * (v * (adjoint(v) * q));
  }
  return q;
}

Known of_rank(Trial& trial, Index rank) {
  const auto [n, tile, m, sides] = trial.size();
  trial.note("rank " + std::to_string(rank));
  const Dense u = orthonormal(trial, m, rank);
  const Dense v = orthonormal(trial, n, rank);
  Dense s(std::min(m, n), 1);
  Dense values(rank, rank);
  Dense inverses(rank, rank);
  for (Index i = 0; i < rank; ++i) {
    values(i, i) = s(i, 0) = 2 - static_cast<double>(i) / static_cast<double>(rank);
    inverses(i, i) = 1.0 / s(i, 0);
  }
  return {rounded(trial.precision(), u * values * adjoint(v)), v * inverses * adjoint(u), s};
}

struct Fitted {
  RankStatus status;
  Dense x;
  Dense rest;  ///< the rows below X
  Dense s;
  bool keeps_b;
};

Fitted run_gelsd(Trial& trial, const Dense& a, const Dense& b, GelsdOptions options = {},
                 bool wants_values = true) {
  const Index n = a.cols();
  const Index count = std::min(a.rows(), n);
  Dense padded(std::max(a.rows(), n), b.cols(), not_a_number);
  for (Index j = 0; j < b.cols(); ++j)
    for (Index i = 0; i < b.rows(); ++i) padded(i, j) = b(i, j);
  const PlacedMatrix given = trial.operand(a);
  PlacedMatrix both = trial.operand(padded);
  Reals s(trial.precision(), Dense(count + trial.below(3), 1, -7), trial.placement());
  RankStatus status;
  const auto routine = [&](auto&... x) -> Status {
    auto result = gelsd(x..., options);
    if constexpr (requires { result.get(); }) {
      return status = result.get();
    } else {
      return status = result;
    }
  };
  if (wants_values) {
    trial.call(routine, given, both, s);
  } else {
    trial.call(routine, given, both);
  }
  const Dense all = both.read();
  return {status, all.block(0, 0, n, b.cols()), all.block(n, 0, all.rows() - n, b.cols()), s.read(count),
          both.unchanged()};
}

void expect_near(const Trial& trial, const Dense& found, const Dense& expected, double size) {
  const auto longer = static_cast<double>(std::max(trial.size().m, trial.size().n));
  EXPECT_LT(difference_ratio(trial.precision(), found, expected, longer * size), 30);
}

void check_gelsd(Trial& trial) {
  const auto [n, tile, m, sides] = trial.size();
  const Index count = std::min(m, n);
  const auto rank = trial.cycle<Index>({count / 2, count, std::max<Index>(count - 1, 0)});
  const Known known = of_rank(trial, rank);
  const Dense b = trial.matrix(m, sides);
  const bool wants_values = trial.below(4) > 0;
  const Fitted fit = run_gelsd(trial, known.a, b, {}, wants_values);
  ASSERT_TRUE(fit.status.ok()) << fit.status.message();
  EXPECT_EQ(fit.status.rank(), rank);
  expect_near(trial, fit.x, known.pseudoinverse * b, norm_of(b));
  if (wants_values) expect_near(trial, fit.s, known.s, norm_of(known.s));
  if (rank < n) return;
  const Dense residual = b - known.a * fit.x;
  expect_near(trial, Dense(1, 1, norm_of(fit.rest, Norm::frobenius)),
              Dense(1, 1, norm_of(residual, Norm::frobenius)), norm_of(b, Norm::frobenius));
}

TEST_P(AnyRank, GelsdFindsTheSolutionOfLeastNorm) {
  sweep(repeated(3, {{1}, {2}, {1, {}, 5}, {5, {}, 1}, {3, 2, 5}, {5, 2, 3}, {66, 24}, {70, 32, 97, 70}}),
        check_gelsd);
  sweep(repeated(3, {{97, 32, 70, 1}, {90, {}, 67}, {4, {}, 9, 70}}), check_gelsd);
}

TEST_P(AnyRank, EmptyOperands) {
  sweep(repeated(3, {{0}, {0, {}, 3}, {3, {}, 0}, {5, 2, 7, 0}, {7, {}, 5, 0}}), check_gelsd);
}

TEST_P(AnyRank, Large) { sweep({{290, 150, 333}, {301, {}, 270, 1}, {40, {}, 3000}}, check_gelsd); }

TEST_P(AnyRank, TheCutoffDropsValuesUpToIt) {
  sweep(repeated(4, {{3, 2, 3}}), [](Trial& trial) {
    const auto [cutoff, rank] = trial.cycle<std::pair<double, Index>>({{0, 3}, {0.1, 2}, {0.3, 1}, {1, 0}});
    const Dense a = Dense::from_rows({{4, 0, 0}, {0, -1, 0}, {0, 0, 0x1p-60}});
    const Fitted fit = run_gelsd(trial, a, a * Dense(3, 1, 1), {cutoff});
    EXPECT_EQ(fit.status.rank(), rank);
    Dense expected(3, 1);
    std::fill_n(expected.entries().begin(), rank, 1);
    expect_near(trial, fit.x, expected, 1);
  });
}

TEST_P(AnyRank, HugeAndTinyEntries) {
  sweep(repeated(2, {{9, 4, 14}, {14, {}, 9}}), [](Trial& trial) {
    const int most = max_exponent(trial.precision());
    const double scale = std::ldexp(1.0, trial.cycle({most - 3, 30 - most}));
    const Known known = of_rank(trial, 5);
    const Dense b = trial.matrix(trial.size().m, 2);
    const Fitted fit = run_gelsd(trial, scale * known.a, scale * b);
    EXPECT_EQ(fit.status.rank(), 5);
    expect_near(trial, fit.x, known.pseudoinverse * b, norm_of(b));
    expect_near(trial, (1 / scale) * fit.s, known.s, norm_of(known.s));
  });
}

TEST_P(AnyRank, WhatIsNotFiniteLeavesBUnchanged) {
  sweep(repeated(3, {{9, 4, 14}, {70, {}, 40}}), [](Trial& trial) {
    const double huge = std::ldexp(1.0, max_exponent(trial.precision()) - 30);
    Dense a = trial.matrix(trial.size().m, trial.size().n);
    Dense b = trial.matrix(trial.size().m, 3);
    const Index culprit = trial.cycle({0, 1, 2});
    if (culprit == 0) a(4, 1) = not_a_number;
    if (culprit == 1) b(4, 1) = infinity;
    if (culprit == 2) {
      a = (1 / huge) * a;
      b(4, 1) = huge;
    }
    const Fitted fit = run_gelsd(trial, a, b);
    EXPECT_EQ(fit.status.outcome(), Outcome::not_finite);
    EXPECT_EQ(fit.status.info(), 2);
    EXPECT_EQ(fit.status.rank(), 0);
    EXPECT_TRUE(fit.keeps_b);
  });
}

TEST(AnyRankArguments, AreChecked) {
  Matrix<double> a(3, 4);
  Matrix<double> b(4, 1);
  std::vector<double> s(2);
  EXPECT_THROW(static_cast<void>(gelsd(a.view(), b.view().block(0, 0, 3, 1))), InvalidArgument);
  EXPECT_THROW(static_cast<void>(gelsd(a.view(), b.view(), s)), InvalidArgument);
  EXPECT_THROW(static_cast<void>(gelsd(a.view(), b.view(), {.cutoff = -1})), InvalidArgument);
  EXPECT_THROW(static_cast<void>(gelsd(a.view(), b.view(), {.cutoff = not_a_number})), InvalidArgument);
}

}  // namespace
}  // namespace tegula::test
