// Systems on which a shortcut, such as inverting a block, would show. LAPACK solves each in the same
// precision.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Stability);

/// Two stable methods round differently, so their errors agree only in size.
constexpr double leeway = 10;

/// The last two are past the triangles and panels that one kernel takes on a GPU.
std::vector<Size> sizes() { return repeated(2, {{70, 16}, {270, 140}, {300}}); }

void expect_as_accurate_as_lapack(Trial& trial, std::optional<Uplo> uplo, const Dense& exact) {
  const Precision precision = trial.precision();
  const Dense a = rounded(precision, exact);
  const Dense x = trial.matrix(a.rows(), 8);
  const Dense b = rounded(precision, a * x);
  PlacedMatrix stored = trial.operand(a, uplo ? part_of(*uplo) : Part::all);
  Pivots pivots(a.rows(), trial.placement());
  PlacedMatrix solution = trial.operand(b);
  const auto routine = [&](auto& matrix, auto& swaps, auto& right) {
    return uplo ? posv(*uplo, matrix, right) : gesv(matrix, swaps, right);
  };
  ASSERT_TRUE(trial.call(routine, stored, pivots, solution).status.ok());

  const Dense ours = solution.read();
  const Dense theirs = lapack_solve(precision, uplo, a, b);
  EXPECT_LT(solve_ratio(precision, a, ours, b), leeway * std::max(solve_ratio(precision, a, theirs, b), 0.5));
  EXPECT_LT(norm_of(ours - x), leeway * std::max(norm_of(theirs - x), epsilon(precision) * norm_of(x)));
}

/// Ones on the diagonal and a negative constant below it. The entries of its inverse reach about `growth`.
Dense growing(Index n, double growth) {
  return only(Part::lower, Dense(n, n, 1 - std::pow(growth, 1 / static_cast<double>(n - 1))), Diag::unit);
}

double nearly_singular(const Trial& trial) { return 0.01 / epsilon(trial.precision()); }

TEST_P(Stability, GradedSpectrum) {
  sweep(sizes(), [](Trial& trial) {
    const Dense a = trial.ill_conditioned(trial.size().n, nearly_singular(trial));
    expect_as_accurate_as_lapack(trial, trial.uplo(), a);
    expect_as_accurate_as_lapack(trial, {}, trial.matrix(a.rows(), a.rows()) * a);
  });
}

TEST_P(Stability, IllConditionedTriangles) {
  sweep(sizes(), [](Trial& trial) {
    const Index n = trial.size().n;
    const Dense l = growing(n, nearly_singular(trial));
    const Dense mild = trial.triangular(n, Uplo::upper, Diag::non_unit);
    expect_as_accurate_as_lapack(trial, {}, l * mild);
    expect_as_accurate_as_lapack(trial, {}, adjoint(l));
    const Dense root = growing(n, std::sqrt(nearly_singular(trial)) / 10);
    expect_as_accurate_as_lapack(trial, trial.uplo(), root * adjoint(root));
  });
}

// As in Wilkinson's matrix, no rows are swapped, and the last column grows at every step.
TEST_P(Stability, LargePivotGrowth) {
  sweep(sizes(), [](Trial& trial) {
    const Index n = trial.size().n;
    Dense a = growing(n, nearly_singular(trial));
    for (Index i = 0; i < n; ++i) a(i, n - 1) = 1;
    expect_as_accurate_as_lapack(trial, {}, a);
  });
}

}  // namespace
}  // namespace tegula::test
