#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Lu);

struct Factorization {
  Status status;
  LuFactors factors;
  Dense solution;
};

Factorization factor(Trial& trial, const Dense& a) {
  PlacedMatrix stored = trial.operand(a);
  Pivots pivots(std::min(a.rows(), a.cols()), trial.placement());
  const Status status = trial.call([](auto&... x) { return getrf(x...); }, stored, pivots).status;
  return {status, {stored.read(), pivots.read()}, {}};
}

Factorization solve(Trial& trial, const Dense& a, const Dense& b) {
  PlacedMatrix stored = trial.operand(a);
  Pivots pivots(a.rows(), trial.placement());
  PlacedMatrix solution = trial.operand(b);
  const Status status = trial.call([](auto&... x) { return gesv(x...); }, stored, pivots, solution).status;
  EXPECT_TRUE(status.ok() || solution.unchanged()) << "B has changed although A is singular";
  return {status, {stored.read(), pivots.read()}, solution.read()};
}

void expect_factors(const Trial& trial, const Dense& a, const Factorization& result, Index info = 0) {
  const Precision precision = trial.precision();
  EXPECT_EQ(result.status.info(), info);
  EXPECT_EQ(result.status.outcome(), info == 0 ? Outcome::success : Outcome::singular);
  ASSERT_TRUE(pivots_in_range(result.factors.pivots, a.rows()));
  EXPECT_LT(lu_ratio(precision, a, result.factors), threshold);
  // LAPACK compares |re| + |im|, which lets a complex multiplier reach √2.
  const double bound = is_real(precision) ? 1 : std::sqrt(2.0) * (1 + 4 * epsilon(precision));
  EXPECT_LE(norm_of(only(Part::lower, result.factors.lu, Diag::unit), Norm::max), bound);
  // In single precision, rounding may decide between two close candidates.
  if (!is_single(precision)) {
    EXPECT_EQ(result.factors.pivots, lapack_lu(a).pivots);
  }
}

void check_getrf(Trial& trial) {
  const Dense a = trial.matrix(trial.size().m, trial.size().n);
  expect_factors(trial, a, factor(trial, a));
}

void check_getrs(Trial& trial) {
  const Op op = trial.op();
  const Index n = trial.size().n;
  const Dense a = trial.matrix(n, n);
  const Dense b = trial.matrix(n, trial.size().k);
  const LuFactors factors = lapack_lu(a);
  const PlacedMatrix lu = trial.operand(factors.lu);
  const Pivots pivots(factors.pivots, trial.placement());
  PlacedMatrix solution = trial.operand(b);
  trial.call([&](auto&... x) { getrs(op, x...); }, lu, pivots, solution);
  EXPECT_LT(solve_ratio(trial.precision(), applied(op, a), solution.read(), b), threshold);
}

void check_gesv(Trial& trial) {
  const Index n = trial.size().n;
  const Dense a = trial.matrix(n, n);
  const Dense b = trial.matrix(n, trial.size().k);
  const Factorization result = solve(trial, a, b);
  expect_factors(trial, a, result);
  EXPECT_LT(solve_ratio(trial.precision(), a, result.solution, b), threshold);
}

void check_getri(Trial& trial) {
  const Dense a = trial.matrix(trial.size().n, trial.size().n);
  const LuFactors factors = lapack_lu(a);
  PlacedMatrix stored = trial.operand(factors.lu);
  const Pivots pivots(factors.pivots, trial.placement());
  EXPECT_EQ(trial.call([](auto&... x) { return getri(x...); }, stored, pivots).status.info(), 0);
  EXPECT_LT(inverse_ratio(trial.precision(), a, stored.read()), threshold);
}

TEST_P(Lu, GetrfAtEdgeSizes) { sweep(edge_sizes(), check_getrf); }
TEST_P(Lu, GesvAtEdgeSizes) { sweep(edge_sizes(), check_gesv); }
TEST_P(Lu, GetriAtEdgeSizes) { sweep(edge_sizes(), check_getri); }
TEST_P(Lu, GetrsAtEdgeSizes) {
  sweep(edge_sizes(), check_getrs);
  sweep(repeated(12, {{11, 4, 11, 5}}), check_getrs);
}

TEST_P(Lu, LargeGetrf) { sweep({{333, 150, 290}, {530, {}, 601}, {900, {}, 130}}, check_getrf); }
TEST_P(Lu, LargeGetrs) { sweep(repeated(3, {{400, 150, 400, 170}}), check_getrs); }
TEST_P(Lu, LargeGesv) { sweep({{GetParam() == Precision::d ? 1500 : 1030}}, check_gesv); }
TEST_P(Lu, LargeGetri) { sweep(large_sizes(), check_getri); }

TEST_P(Lu, TallPanel) { sweep({{135, {}, 2500}, {70, 64, 5000}, {1, {}, 3000}}, check_getrf); }

// These reach each of the panel's kernels, and both ways in which their blocks talk to each other.
TEST_P(Lu, VeryTallPanel) {
  TEGULA_REQUIRE_GPU();
  sweep({{130, {}, 8193}, {130, {}, 16385}, {70, {}, 40000}, {20, {}, 200000}, {5, {}, 270000}}, check_getrf);
}

TEST_P(Lu, GesvFactorsWithoutRightHandSides) { sweep({{9, {}, 9, 0}, {9, 4, 9, 0}}, check_gesv); }

TEST_P(Lu, TakesTheFirstOfEqualCandidates) {
  std::vector<Size> sizes = repeated(2, {{5, {}, 12}, {5, 3, 12}, {20, 8, 70}, {70, {}, 3000}});
  if (!gpus().empty()) sizes.insert(sizes.end(), {{40, {}, 20000}, {6, {}, 70000}, {3, {}, 270000}});
  sweep(sizes, [](Trial& trial) {
    // Each row is ±2 times a unit vector, so the arithmetic is exact and every step has a tie.
    const auto m = static_cast<std::size_t>(trial.size().m);
    const Index n = trial.size().n;
    std::vector<Index> column(m);
    for (std::size_t i = 0; i < m; ++i) {
      column[i] = static_cast<Index>(i) % n;
      std::swap(column[i], column[static_cast<std::size_t>(trial.below(static_cast<Index>(i) + 1))]);
    }
    Dense a(trial.size().m, n);
    for (std::size_t i = 0; i < m; ++i) a(static_cast<Index>(i), column[i]) = trial.pick({-2, 2});

    std::vector<Index> expected;
    for (Index j = 0; j < n; ++j) {
      const auto first = std::find(column.begin() + j, column.end(), j);
      expected.push_back(first - column.begin() + 1);
      std::iter_swap(column.begin() + j, first);
    }
    const Factorization result = factor(trial, a);
    EXPECT_EQ(result.factors.pivots, expected);
    EXPECT_EQ(lu_ratio(trial.precision(), a, result.factors), 0);
  });
}

TEST_P(Lu, PivotsInEachKindOfMemory) {
  TEGULA_REQUIRE_GPU();
  sweep(repeated(9, {{20}, {20, 8}}), [](Trial& trial) {
    const auto place = [&] {
      return Placement{trial.cycle({Memory::pageable, Memory::pinned, Memory::device}), gpus().back()};
    };
    const Dense a = trial.matrix(20, 20);
    const Dense b = trial.matrix(20, 3);
    PlacedMatrix lu(trial.precision(), a, place());
    Pivots pivots(20, place());
    PlacedMatrix solution = trial.operand(b);
    EXPECT_TRUE(trial.call([](auto&... x) { return getrf(x...); }, lu, pivots).status.ok());
    EXPECT_LT(lu_ratio(trial.precision(), a, {lu.read(), pivots.read()}), threshold);
    trial.call([](auto&... x) { getrs(Op::none, x...); }, lu, pivots, solution);
    EXPECT_LT(solve_ratio(trial.precision(), a, solution.read(), b), threshold);
    EXPECT_TRUE(trial.call([](auto&... x) { return getri(x...); }, lu, pivots).status.ok());
    EXPECT_LT(inverse_ratio(trial.precision(), a, lu.read()), threshold);
  });
}

TEST_P(Lu, MatrixOfNanLeavesPivotsInRange) {
  sweep(repeated(2, {{8}, {8, 1}, {8, 3}, {8, 8}, {130, 100}}), [](Trial& trial) {
    const Index n = trial.size().n;
    const Dense a(n, n, not_a_number);
    const Factorization result =
        trial.cycle({false, true}) ? solve(trial, a, Dense(n, 1, 1)) : factor(trial, a);
    EXPECT_TRUE(pivots_in_range(result.factors.pivots, n)) << ::testing::PrintToString(result.factors.pivots);
  });
}

TEST_P(Lu, NanAmongNumbersLeavesPivotsInRange) {
  sweep(repeated(2, {{8}, {8, 3}, {40, {}, 3000}}), [](Trial& trial) {
    Dense a = trial.matrix(trial.size().m, trial.size().n);
    const double bad = trial.cycle({not_a_number, infinity});
    for (int count = 0; count < 3; ++count) a(trial.below(a.rows()), count) = bad;
    const Factorization result = factor(trial, a);
    EXPECT_TRUE(pivots_in_range(result.factors.pivots, a.rows()));
    EXPECT_FALSE(std::isfinite(norm_of(result.factors.lu))) << "the bad entries have vanished";
  });
}

double subnormal(Precision precision) { return is_single(precision) ? 0x1p-134 : 0x1p-1030; }
std::vector<Size> two_by_two_sizes() { return repeated(4, {{2}, {2, 1}, {2, 8}}); }

TEST_P(Lu, SubnormalPivotGivesTheRightMultiplier) {
  sweep(two_by_two_sizes(), [](Trial& trial) {
    const double scale = subnormal(trial.precision());
    const Factorization result = factor(trial, scale * Dense::from_rows({{2, 1}, {1, 2}}));
    EXPECT_EQ(result.status.info(), 0);
    EXPECT_EQ(result.factors.pivots, (std::vector<Index>{1, 2}));
    EXPECT_EQ(result.factors.lu(1, 0), 0.5);
    EXPECT_EQ(result.factors.lu(1, 1), 1.5 * scale);
  });
}

TEST_P(Lu, SubnormalSystemIsSolved) {
  sweep(two_by_two_sizes(), [](Trial& trial) {
    const Dense a = subnormal(trial.precision()) * Dense::from_rows({{2, 1}, {1, 2}});
    const Dense x = Dense::from_rows({{1, 4}, {-3, 2}}).block(0, 0, 2, trial.cycle({1, 2}));
    const Factorization result = solve(trial, a, a * x);
    EXPECT_EQ(result.status.info(), 0);
    EXPECT_LT(difference_ratio(trial.precision(), result.solution, x, norm_of(x)), threshold);
  });
}

TEST_P(Lu, LargerSubnormalSystemIsSolved) {
  sweep(repeated(4, {{150, 140, 150, 1}, {150, 140, 150, 2}}), [](Trial& trial) {
    const Index n = trial.size().n;
    Dense bidiagonal(n, n);
    Dense x(n, trial.size().k);
    for (Index i = 0; i < n; ++i) {
      bidiagonal(i, i) = 2;
      if (i > 0) bidiagonal(i - 1, i) = 1;
      for (Index j = 0; j < x.cols(); ++j) x(i, j) = static_cast<double>(1 + (i + j) % 3);
    }
    const Dense a = subnormal(trial.precision()) * bidiagonal;
    const Factorization result = solve(trial, a, a * x);
    EXPECT_EQ(result.status.info(), 0);
    EXPECT_LT(difference_ratio(trial.precision(), result.solution, x, norm_of(x)), threshold);
  });
}

TEST_P(Lu, ReportsAZeroColumnAndCompletes) {
  const std::vector<Size> sizes = {{9}, {9, 3}, {20, 8, 30}, {30, 8, 20}, {70, 32}, {170, 100}};
  sweep(repeated(4, sizes), [](Trial& trial) {
    Dense a = trial.matrix(trial.size().m, trial.size().n);
    const Index last = std::min(a.rows(), a.cols()) - 1;
    const auto first = trial.cycle<Index>({0, 1, last - 1, last});
    // A second zero column must not take the place of the first in `info`.
    const Index second = trial.pick({first, last});
    for (Index i = 0; i < a.rows(); ++i) a(i, first) = a(i, second) = 0;
    const bool with_solve = a.rows() == a.cols() && trial.pick({false, true});
    const Factorization result = with_solve ? solve(trial, a, trial.matrix(a.rows(), 3)) : factor(trial, a);
    expect_factors(trial, a, result, first + 1);
  });
}

TEST_P(Lu, GesvKeepsBWhenAIsZero) {
  sweep(repeated(2, {{1}, {9}, {9, 4}, {130, 100, 130, 110}}), [](Trial& trial) {
    const Dense a(trial.size().n, trial.size().n);
    expect_factors(trial, a, solve(trial, a, trial.matrix(a.rows(), trial.size().k)), 1);
  });
}

TEST_P(Lu, GetriChangesNothingOnAZeroDiagonal) {
  sweep(repeated(4, {{1}, {20}, {20, 8}, {130, 100}}), [](Trial& trial) {
    const Index n = trial.size().n;
    const Index first = trial.cycle({n / 3, n - 1});
    LuFactors factors = lapack_lu(trial.matrix(n, n));
    factors.lu(first, first) = factors.lu(n - 1, n - 1) = 0;
    PlacedMatrix stored = trial.operand(factors.lu);
    const Pivots pivots(factors.pivots, trial.placement());
    const Status status = trial.call([](auto&... x) { return getri(x...); }, stored, pivots).status;
    EXPECT_EQ(status.outcome(), Outcome::singular);
    EXPECT_EQ(status.info(), first + 1);
    EXPECT_TRUE(stored.unchanged());
  });
}

}  // namespace
}  // namespace tegula::test
