#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "testing/support/spectral.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Generalized);

Pencil next_pencil(Trial& trial) { return trial.cycle({Pencil::ax_bx, Pencil::abx, Pencil::bax}); }

Request pencil_request(Trial& trial) {
  const Pencil pencil = next_pencil(trial);
  Request request = any_request(trial);
  request.pencil = pencil;
  request.factored = trial.pick({false, true});
  if (trial.below(4) == 0) request.vectors = Vectors::none;
  return request;
}

Dense spectrum_of(Pencil pencil, const Dense& a, const Dense& b) {
  return lapack_eigenvalues(lapack_hegst(pencil, Uplo::lower, a, lapack_cholesky(Uplo::lower, b)));
}

Solved solve_pencil(Trial& trial, const Request& request, const Dense& a, const Dense& b) {
  return solve(trial, request, a, request.factored ? lapack_cholesky(request.uplo, b) : b);
}

/// Expects `count` pairs from number `first` on. B must be well conditioned.
void check(Trial& trial, const Request& request, const Dense& a, const Dense& b, Index first, Index count) {
  const Precision precision = trial.precision();
  const Pencil pencil = *request.pencil;
  const Solved solved = solve_pencil(trial, request, a, b);
  ASSERT_TRUE(solved.status.ok()) << solved.status.message();
  ASSERT_EQ(solved.status.count(), count);
  EXPECT_LT(cholesky_ratio(precision, request.uplo, b, solved.factor), threshold);
  expect_values(precision, solved.values, spectrum_of(pencil, a, b), first);
  if (request.vectors == Vectors::none) return;
  const Dense& z = solved.vectors;
  EXPECT_LT(pencil_ratio(precision, pencil, a, b, solved), threshold);
  EXPECT_LT(difference_ratio(precision, adjoint(z) * ((pencil == Pencil::bax ? lapack_inverse(b) : b) * z),
                             Dense::identity(count), static_cast<double>(a.rows())),
            threshold);
  expect_phases(precision, z);
}

void check_hegst(Trial& trial) {
  const Pencil pencil = next_pencil(trial);
  const Uplo uplo = trial.uplo();
  const Index n = trial.size().n;
  const Dense a = trial.hermitian(n);
  const Dense factor = rounded(trial.precision(), lapack_cholesky(uplo, trial.positive_definite(n)));
  PlacedMatrix stored = trial.operand(a, uplo);
  const PlacedMatrix b = trial.operand(factor, uplo);
  trial.call([&](auto&... x) { hegst(pencil, uplo, x...); }, stored, b);
  const Dense expected = lapack_hegst(pencil, uplo, a, factor);
  EXPECT_LT(difference_ratio(trial.precision(), mirrored(uplo, stored.read()), expected,
                             std::sqrt(static_cast<double>(n)) * norm_of(expected)),
            threshold);
}

void check_hegvd(Trial& trial) {
  const Request request = pencil_request(trial);
  const Index n = trial.size().n;
  const Dense a = trial.hermitian(n);
  check(trial, request, a, trial.positive_definite(n), 0, n);
}

TEST_P(Generalized, HegstAtEdgeSizes) {
  sweep(edge_sizes(), check_hegst);
  sweep(repeated(6, {{70, 32}}), check_hegst);
}
TEST_P(Generalized, HegvdAtEdgeSizes) { sweep(edge_sizes(), check_hegvd); }

TEST_P(Generalized, LargeHegst) { sweep(repeated(2, {{333, 150}, {401}}), check_hegst); }
TEST_P(Generalized, LargeHegvd) { sweep({{290, 128}, {301}, {333, 150}}, check_hegvd); }

TEST_P(Generalized, ManyThreadBlocks) {
  TEGULA_REQUIRE_GPU();
  sweep({{GetParam() == Precision::z ? 1099 : 601}}, check_hegvd);
}

TEST_P(Generalized, Subsets) {
  sweep(repeated(6, {{9, 4}, {80}, {100, 48}}), [](Trial& trial) {
    const bool by_value = trial.cycle({false, true});
    Request request = pencil_request(trial);
    const Index n = trial.size().n;
    const Dense a = trial.hermitian(n);
    const Dense b = trial.positive_definite(n);
    const auto range = trial.pick<IndexRange>({{0, n / 4}, {n / 3, n - 1}, {n - 1, n}, {0, 0}});
    request.options.subset = range;
    if (by_value) request.options.subset = interval_of(spectrum_of(*request.pencil, a, b), range);
    check(trial, request, a, b, range.begin, range.end - range.begin);
  });
}

TEST_P(Generalized, TooManyEigenvaluesInTheInterval) {
  sweep(repeated(3, {{9}, {70, 32}}), [](Trial& trial) {
    Request request = pencil_request(trial);
    const Index n = trial.size().n;
    request.options.subset = ValueRange{-infinity, infinity};
    request.room = n - 1;
    const Dense a = trial.hermitian(n);
    const Status status = solve_pencil(trial, request, a, trial.positive_definite(n)).status;
    EXPECT_EQ(status.outcome(), Outcome::too_many_eigenvalues);
    EXPECT_EQ(status.info(), n);
  });
}

TEST_P(Generalized, TheFactorThatHegvdLeavesServesAgain) {
  sweep(repeated(3, {{9}, {70, 32}}), [](Trial& trial) {
    Request request = pencil_request(trial);
    const Dense b = trial.positive_definite(trial.size().n);
    const Dense a = trial.hermitian(b.rows());
    request.factored = false;
    const Dense factor = solve(trial, request, trial.hermitian(b.rows()), b).factor;
    request.factored = true;
    request.vectors = Vectors::apart;
    const Solved again = solve(trial, request, a, factor);
    ASSERT_EQ(again.status.count(), a.rows()) << again.status.message();
    EXPECT_LT(pencil_ratio(trial.precision(), *request.pencil, a, b, again), threshold);
  });
}

TEST_P(Generalized, BadlyScaledPair) {
  sweep(repeated(6, {{9}, {70, 32}}), [](Trial& trial) {
    const Request request = pencil_request(trial);
    const Index n = trial.size().n;
    const auto scale = [&] {
      return std::ldexp(1.0, trial.pick({-1, 1}) * max_exponent(trial.precision()) / 3);
    };
    Dense a = trial.hermitian(n);
    Dense b = trial.positive_definite(n);
    a = scale() * a;
    b = scale() * b;
    check(trial, request, a, b, 0, n);
  });
}

TEST_P(Generalized, ReportsAnIndefiniteB) {
  // B has −1 at row m.
  sweep(repeated(3, {{3, {}, 2}, {3, 1, 2}, {3, 8, 2}, {70, 32, 41}, {270, {}, 270}}), [](Trial& trial) {
    Request request = pencil_request(trial);
    request.factored = false;
    const Index n = trial.size().n;
    request.options.subset = trial.pick<Subset>({{}, {}, IndexRange{0, 1}, ValueRange{-infinity, 2}});
    Dense b = Dense::identity(n);
    b(trial.size().m - 1, trial.size().m - 1) = -1;
    const Status status = solve(trial, request, Dense::identity(n), b).status;
    EXPECT_EQ(status.outcome(), Outcome::b_not_positive_definite);
    EXPECT_EQ(status.info(), n + trial.size().m);
    EXPECT_THAT(status.message(), ::testing::ContainsRegex("B .*not positive definite"));
  });
}

TEST_P(Generalized, IllConditionedBIsAsAccurateAsInLapack) {
  // Single precision cannot hold a positive definite matrix of condition 10¹⁰.
  const double condition = is_single(GetParam()) ? 1e4 : 1e10;
  sweep(repeated(3, {{60}, {150, 64}}), [&](Trial& trial) {
    Request request = pencil_request(trial);
    request.factored = false;
    request.vectors = Vectors::apart;
    const Precision precision = trial.precision();
    const Pencil pencil = *request.pencil;
    const Index n = trial.size().n;
    const Dense a = trial.hermitian(n);
    const Dense b = trial.rotated(diagonal(column(n, [&](Index i) {
      return std::pow(condition, -static_cast<double>(i) / static_cast<double>(n - 1));
    })));
    const Solved solved = solve(trial, request, a, b);
    ASSERT_EQ(solved.status.count(), n) << solved.status.message();
    EXPECT_LE(
        pencil_ratio(precision, pencil, a, b, solved),
        10 * pencil_ratio(precision, pencil, a, b, lapack_hegvd(precision, pencil, request.uplo, a, b)));
  });
}

TEST_P(Generalized, ReportsNanOrInfinityInA) {
  sweep(repeated(3, {{2}, {9, 4}, {100}}), [](Trial& trial) {
    const Request request = pencil_request(trial);
    Dense a = trial.hermitian(trial.size().n);
    const Index row = 1 + trial.below(a.rows() - 1);
    const Index col = trial.below(row);
    a(row, col) = a(col, row) = trial.pick({not_a_number, infinity});
    const Dense b = trial.positive_definite(a.rows());
    const Solved solved = solve_pencil(trial, request, a, b);
    const Status status = solved.status;
    EXPECT_LT(cholesky_ratio(trial.precision(), request.uplo, b, solved.factor), threshold);
    EXPECT_EQ(status.outcome(), Outcome::not_finite);
    EXPECT_TRUE(status.info() == row + 1 || status.info() == col + 1)
        << "info = " << status.info() << " for entry (" << row + 1 << ", " << col + 1 << ")";
  });
}

// Infinity on the diagonal passes a Cholesky factorization, and dividing by it leaves finite numbers.
TEST_P(Generalized, ReportsNanOrInfinityInB) {
  sweep(repeated(12, {{9}, {40, 16}}), [](Trial& trial) {
    const double bad = trial.cycle({not_a_number, infinity});
    const bool on_diagonal = trial.cycle({false, true});
    const Request request = pencil_request(trial);
    const Index n = trial.size().n;
    Dense b = trial.positive_definite(n);
    if (request.factored) b = lapack_cholesky(request.uplo, b);
    const Index row = 1 + trial.below(n - 1);
    const Index col = on_diagonal ? row : trial.below(row);
    b(row, col) = b(col, row) = bad;
    EXPECT_THAT(solve(trial, request, trial.hermitian(n), b).status.outcome(),
                ::testing::AnyOf(Outcome::not_finite, Outcome::b_not_positive_definite));
  });
}

TEST_P(Generalized, AFactorWithAZeroOnItsDiagonalIsRefused) {
  sweep(repeated(3, {{9}, {40, 16}}), [](Trial& trial) {
    Request request = pencil_request(trial);
    request.factored = true;
    const Index n = trial.size().n;
    Dense factor = lapack_cholesky(request.uplo, trial.positive_definite(n));
    factor(n / 2, n / 2) = 0;
    EXPECT_FALSE(solve(trial, request, trial.hermitian(n), factor).status.ok());
  });
}

}  // namespace
}  // namespace tegula::test
