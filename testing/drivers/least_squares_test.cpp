#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "testing/support/orthogonal.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(LeastSquares);

struct Solved {
  Status status;
  Dense x;
  Dense below;  ///< the rows after X
  Dense factors;
};

/// The rows that B leaves free hold NaN.
Solved run_gels(Trial& trial, Op op, const Dense& a, const Dense& b, const GelsOptions& options = {}) {
  const Index rows = std::max(a.rows(), a.cols());
  const Index unknowns = op == Op::none ? a.cols() : a.rows();
  Dense given(rows, b.cols(), not_a_number);
  for (Index j = 0; j < b.cols(); ++j) {
    for (Index i = 0; i < b.rows(); ++i) given(i, j) = b(i, j);
  }
  PlacedMatrix factors = trial.operand(a);
  PlacedMatrix both = trial.operand(given);
  const Status status = trial.call([&](auto&... x) { return gels(op, x..., options); }, factors, both).status;
  EXPECT_TRUE(status.ok() || both.unchanged()) << "B has changed in a failure";
  const Dense all = both.read();
  return {status, all.block(0, 0, unknowns, b.cols()), all.block(unknowns, 0, rows - unknowns, b.cols()),
          factors.read()};
}

/// The residual is orthogonal to a tall A's columns. For a wide A it is zero, and X lies in the span of its
/// rows.
void expect_least(Precision precision, const Dense& a, const Dense& b, const Dense& x) {
  const auto order = static_cast<double>(std::max(a.rows(), a.cols()));
  const double scale = order * (norm_of(a) * norm_of(x) + norm_of(b));
  if (a.rows() > a.cols()) {
    EXPECT_LT(
        difference_ratio(precision, adjoint(a) * (b - a * x), Dense(a.cols(), b.cols()), norm_of(a) * scale),
        threshold);
    return;
  }
  EXPECT_LT(difference_ratio(precision, a * x, b, scale), threshold);
  const Dense q = lapack_ungqr(lapack_geqrf(adjoint(a)), a.rows());
  EXPECT_LT(difference_ratio(precision, q * (adjoint(q) * x), x, order * norm_of(x)), threshold);
}

Dense well_conditioned(Trial& trial) {
  return with_singular_values(trial, trial.size().m, trial.size().n,
                              [](Index i) { return 1 + static_cast<double>(i % 3); });
}

Dense right_side(Trial& trial, Op op) {
  return trial.matrix(op == Op::none ? trial.size().m : trial.size().n, trial.size().k);
}

void check_gels(Trial& trial) {
  const Precision precision = trial.precision();
  const Op op = trial.op();
  const Dense a = well_conditioned(trial);
  const Dense b = right_side(trial, op);
  const Solved solved = run_gels(trial, op, a, b);
  ASSERT_TRUE(solved.status.ok()) << solved.status.message();
  expect_least(precision, applied(op, a), b, solved.x);

  const Dense residual = b - applied(op, a) * solved.x;
  const auto order = static_cast<double>(std::max(a.rows(), a.cols()));
  EXPECT_LT(difference_ratio(precision, adjoint(solved.below) * solved.below, adjoint(residual) * residual,
                             order * norm_of(b) * norm_of(adjoint(b))),
            threshold);

  const bool is_wide = a.cols() > a.rows();
  const Dense tall = is_wide ? adjoint(a) : a;
  const Dense r = only(Part::upper, is_wide ? adjoint(solved.factors) : solved.factors);
  EXPECT_LT(difference_ratio(precision, adjoint(r) * r, adjoint(tall) * tall, order * 9), threshold);
}

TEST_P(LeastSquares, GelsAtEdgeSizes) {
  sweep(edge_sizes(), check_gels);
  sweep(repeated(3, {{37, 16, 70}, {70, 16, 37}, {33, 16, 33}, {5, {}, 7, 0}}), check_gels);
}

TEST_P(LeastSquares, Large) { sweep(large_sizes(), check_gels); }

const std::vector<Size> both_shapes = repeated(3, {{4, {}, 7}, {7, {}, 4}, {70, 32, 95}, {95, 32, 70}});

/// The tall matrix that make(rows, cols) gives, or its adjoint if the trial's size is wide.
template <class Make>
Dense either_way(const Trial& trial, const Make& make) {
  const auto [cols, rows] = std::minmax(trial.size().m, trial.size().n);
  const Dense tall = rounded(trial.precision(), make(rows, cols));
  return trial.size().n > trial.size().m ? adjoint(tall) : tall;
}

TEST_P(LeastSquares, ADependentColumnIsNamed) {
  sweep(both_shapes, [](Trial& trial) {
    const Op op = trial.op();
    for (const double share : {0.0, 1.0, 0.3}) {
      SCOPED_TRACE(share);
      Index dependent = 0;
      const Dense a = either_way(trial, [&](Index rows, Index cols) {
        Dense tall = trial.matrix(rows, cols);
        dependent = 2 + trial.below(cols - 2);
        for (Index i = 0; i < rows; ++i)
          tall(i, dependent) = share * (tall(i, 0) + (1 - share) * tall(i, dependent - 1));
        return tall;
      });
      const Status status = run_gels(trial, op, a, right_side(trial, op)).status;
      EXPECT_EQ(status.outcome(), Outcome::rank_deficient);
      EXPECT_EQ(status.info(), dependent + 1);
    }
  });
}

TEST_P(LeastSquares, RankDeficiencyIsReported) {
  sweep(both_shapes, [](Trial& trial) {
    const Op op = trial.op();
    const Size& size = trial.size();
    for (const Dense& a :
         {Dense(size.m, size.n), Dense(size.m, size.n, 1),
          with_singular_values(trial, size.m, size.n, [](Index i) { return i > 0 ? 1 : 0; })}) {
      EXPECT_EQ(run_gels(trial, op, a, right_side(trial, op)).status.outcome(), Outcome::rank_deficient);
    }
  });
}

// The rounding errors of equal terms add up, where others would cancel.
TEST_P(LeastSquares, AnInterceptBesideAllIndicatorsOrAnotherConstant) {
  sweep({{4, {}, 1000, 1}, {4, {}, 100000, 1}}, [](Trial& trial) {
    const auto outcome = [&](const std::function<double(Index, Index)>& entry) {
      const Dense a =
          weighted(Dense(trial.size().m, 4, 1), [&](Index i, Index j) { return j == 0 ? 1 : entry(i, j); });
      return run_gels(trial, Op::none, rounded(trial.precision(), a), right_side(trial, Op::none))
          .status.outcome();
    };
    EXPECT_EQ(outcome([](Index i, Index j) { return i % 3 == j - 1; }), Outcome::rank_deficient);
    EXPECT_EQ(outcome([](Index i, Index j) { return j == 3 ? 0.7 : i % 3 == j; }), Outcome::rank_deficient);
    EXPECT_EQ(outcome([](Index i, Index j) { return i % 4 == j; }), Outcome::success);
  });
}

/// Solves a system whose solution is all ones but for the rounding of B, through A or through its adjoint.
void expect_fitted(Trial& trial, const Dense& exact, double allowed_error) {
  const Dense a = rounded(trial.precision(), exact);
  const Dense ones(a.cols(), 1, 1);
  const Dense b = rounded(trial.precision(), a * ones);
  const Op op = trial.cycle({Op::none, Op::adjoint});
  const Solved solved = run_gels(trial, op, applied(op, a), b);
  ASSERT_TRUE(solved.status.ok()) << solved.status.message();
  EXPECT_LT(norm_of(solved.x - ones, Norm::max), allowed_error);
}

double power_of_point(Index i, Index rows, Index exponent) {
  return std::pow(static_cast<double>(i) / static_cast<double>(rows - 1), exponent);
}

// The condition number is 2 · 10⁴, and in single precision that is above 1 / √ε.
TEST_P(LeastSquares, APolynomialIsFittedToManyPoints) {
  sweep(repeated(2, {{7, {}, 10000}, {7, 3, 3000}, {7, {}, 100000}}), [](Trial& trial) {
    const Index m = trial.size().m;
    const Dense a = weighted(Dense(m, 7, 1), [&](Index i, Index j) { return power_of_point(i, m, j); });
    expect_fitted(trial, a, threshold * 2e4 * epsilon(trial.precision()));
  });
}

// In single precision these are years, such as from 2020 to 2022. The sums of so many rows could err by more
// than the least singular value, but do not.
TEST_P(LeastSquares, ALineIsFittedFarFromTheOrigin) {
  sweep(repeated(4, {{2, {}, 20000}, {2, {}, 100000}}), [](Trial& trial) {
    const Index m = trial.size().m;
    const double span = 16000 * epsilon(trial.precision());
    const Dense a = weighted(
        Dense(m, 2, 1), [&](Index i, Index j) { return j == 0 ? 1 : 1 + span * power_of_point(i, m, 1); });
    expect_fitted(trial, a, 0.1);
  });
}

TEST_P(LeastSquares, ASmallValueIsToldFromZeroInAMatrixThatIsNotVeryTall) {
  const Index m = is_single(GetParam()) ? 590 : 640;
  sweep({{300, 128, m, 1}}, [&](Trial& trial) {
    for (const double least : {0.0, 80 * epsilon(trial.precision())}) {
      const Dense a = with_singular_values(trial, m, 300, [&](Index i) { return i == 0 ? least : 1; });
      EXPECT_EQ(run_gels(trial, Op::none, a, right_side(trial, Op::none)).status.ok(), least > 0);
    }
  });
}

// The close pair has the smaller singular value in R, since the indicators' sums err most.
TEST_P(LeastSquares, ADependenceIsFoundBesideColumnsThatAreOnlyClose) {
  sweep(repeated(2, {{15, {}, 20000, 1}, {15, 4, 20000, 1}}), [](Trial& trial) {
    const Index m = trial.size().m;
    Dense a = trial.matrix(m, 15);
    for (Index i = 0; i < m; ++i) {
      a(i, 1) = a(i, 0) + 100 * epsilon(trial.precision()) * a(i, 1);
      for (Index j = 2; j < 15; ++j) a(i, j) = j == 2 || i % 12 == j - 3 ? 1 : 0;
    }
    a = rounded(trial.precision(), a);
    const Dense b = trial.matrix(m, 1);
    const Op op = trial.cycle({Op::none, Op::adjoint});
    EXPECT_EQ(run_gels(trial, op, applied(op, a), b).status.outcome(), Outcome::rank_deficient);
    EXPECT_TRUE(run_gels(trial, op, applied(op, a.block(0, 0, m, 14)), b).status.ok());
  });
}

// Kahan's triangle, whose diagonal hides its least singular value.
TEST_P(LeastSquares, ANearlyZeroValueIsFoundWhereTheDiagonalHidesIt) {
  sweep({{200, 64, 210}}, [](Trial& trial) {
    const double c = is_single(trial.precision()) ? 0.125 : 0.25;
    const Dense a = rounded(trial.precision(), weighted(Dense(210, 200, 1), [&](Index i, Index j) {
                              const double s = std::pow(1 - c * c, static_cast<double>(i) / 2);
                              return i == j ? s : (i < j ? -c * s : 0);
                            }));
    ASSERT_GT(a(199, 199).real(), 1e-3);
    EXPECT_EQ(run_gels(trial, Op::none, a, right_side(trial, Op::none)).status.outcome(),
              Outcome::rank_deficient);
  });
}

TEST_P(LeastSquares, TheToleranceDecides) {
  sweep(both_shapes, [](Trial& trial) {
    const Op op = trial.op();
    const double least = 1000 * epsilon(trial.precision());
    const Dense a = with_singular_values(trial, trial.size().m, trial.size().n,
                                         [&](Index i) { return i == 0 ? least : 1; });
    const Dense b = right_side(trial, op);
    const Solved solved = run_gels(trial, op, a, b);
    ASSERT_TRUE(solved.status.ok()) << solved.status.message();
    EXPECT_EQ(run_gels(trial, op, a, b, {100 * least}).status.outcome(), Outcome::rank_deficient);

    // With 0, only an exact zero counts.
    for (const double corner : {0x1p-100, 0.0}) {
      const Dense pair = Dense::from_rows({{1, 1}, {0, corner}, {0, 0}});
      EXPECT_EQ(run_gels(trial, Op::none, pair, Dense(3, 1, 1), {0}).status.info(), corner == 0 ? 2 : 0);
    }
  });
}

TEST_P(LeastSquares, TheUnitsOfColumnsAndOfBDoNotMatter) {
  sweep(both_shapes, [](Trial& trial) {
    const Op op = trial.op();
    const Dense a = well_conditioned(trial);
    const Dense b = right_side(trial, op);
    const int reach = max_exponent(trial.precision()) / 3;
    const auto unit = [&](Index i) { return std::ldexp(1.0, static_cast<int>(i % 3 - 1) * reach); };
    const bool is_wide = a.cols() > a.rows();
    const bool scales_equations = (op == Op::none) == is_wide;
    const Solved solved =
        run_gels(trial, op, weighted(a, [&](Index i, Index j) { return unit(is_wide ? i : j); }),
                 weighted(b, [&](Index i, Index j) { return unit(j) * (scales_equations ? unit(i) : 1); }));
    ASSERT_TRUE(solved.status.ok()) << solved.status.message();
    expect_least(trial.precision(), applied(op, a), b, weighted(solved.x, [&](Index i, Index j) {
                   return (scales_equations ? 1 : unit(i)) / unit(j);
                 }));
  });
}

TEST_P(LeastSquares, EntriesNearOverflowAndBelowUnderflow) {
  sweep(both_shapes, [](Trial& trial) {
    const Precision precision = trial.precision();
    const Op op = trial.op();
    for (const int exponent : {max_exponent(precision) - 4, -max_exponent(precision) - 8}) {
      const Dense a = rounded(precision, shifted(well_conditioned(trial), exponent));
      const Dense b = rounded(precision, shifted(right_side(trial, op), exponent));
      const Solved solved = run_gels(trial, op, a, b);
      ASSERT_TRUE(solved.status.ok()) << solved.status.message();
      expect_least(precision, applied(op, shifted(a, -exponent)), shifted(b, -exponent), solved.x);
    }
  });
}

// Each column's length rounds to the largest number, and a hypot that is an ulp too large would overflow.
TEST_P(LeastSquares, TheLargestNumberOnTheDiagonal) {
  sweep({{40, 16}, {600}}, [](Trial& trial) {
    const Precision precision = trial.precision();
    const Index n = trial.size().n;
    const double largest = std::ldexp(2 - 2 * epsilon(precision), max_exponent(precision));
    Dense a = trial.matrix(n, n);
    for (Index i = 0; i < n; ++i) a(i, i) = largest;
    const Solved solved = run_gels(trial, Op::none, a, Dense(n, 1, 1024));
    ASSERT_TRUE(solved.status.ok()) << solved.status.message();
    const Dense ones(n, 1, 1);
    EXPECT_LT(norm_of(largest / 1024 * solved.x - ones, Norm::max), threshold * epsilon(precision));
  });
}

TEST_P(LeastSquares, WhatIsNotFiniteIsReported) {
  sweep(both_shapes, [](Trial& trial) {
    const Op op = trial.op();
    const Dense a = well_conditioned(trial);
    const Dense b = right_side(trial, op);
    const auto expect_reported = [&](const Dense& matrix, const Dense& sides, Index info) {
      const Status status = run_gels(trial, op, matrix, sides).status;
      EXPECT_EQ(status.outcome(), Outcome::not_finite);
      EXPECT_EQ(status.info(), info);
    };
    const auto spoiled = [&](Dense matrix, Index i, Index j) {
      matrix(i, j) = trial.pick({not_a_number, -infinity});
      return matrix;
    };
    expect_reported(spoiled(a, 3, 2), b, a.cols() > a.rows() ? 4 : 3);
    expect_reported(a, spoiled(b, 3, 1), 2);
    const int reach = max_exponent(trial.precision()) * 2 / 3;
    expect_reported(shifted(a, -reach), shifted(b, reach), 1);
  });
}

}  // namespace
}  // namespace tegula::test
