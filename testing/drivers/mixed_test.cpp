#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "src/drivers/iterative/gmres.hpp"
#include "testing/support/errors.hpp"
#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

using Mixed = Numerics;
INSTANTIATE_TEST_SUITE_P(, Mixed, ::testing::Values(Precision::d, Precision::z),
                         ::testing::PrintToStringParamName());

struct Solved {
  MixedStatus status;
  Dense x;
  Dense a;
  std::vector<Index> pivots;
};

/// By posv_mixed if there is a triangle, and else by gesv_mixed.
Solved solve(Trial& trial, std::optional<Uplo> uplo, const Dense& a, const Dense& b) {
  PlacedMatrix stored = trial.operand(a, uplo ? part_of(*uplo) : Part::all);
  Pivots pivots(a.rows(), trial.placement());
  const PlacedMatrix right = trial.operand(b);
  PlacedMatrix x = trial.operand(Dense(b.rows(), b.cols(), not_a_number));
  MixedStatus status;
  const auto routine = [&](auto& matrix, auto& swaps, auto&... rest) {
    if constexpr (requires { gesv_mixed(matrix, swaps, rest...); })
      status = uplo ? posv_mixed(*uplo, matrix, rest...) : gesv_mixed(matrix, swaps, rest...);
  };
  trial.call(routine, stored, pivots, right, x);
  EXPECT_TRUE(status.method() == MixedMethod::double_precision || stored.unchanged());
  EXPECT_TRUE(status.ok() || x.unchanged());
  return {status, x.read(), stored.read(), pivots.read()};
}

Solved expect_solved(Trial& trial, std::optional<Uplo> uplo, const Dense& a, const Dense& b) {
  Solved solved = solve(trial, uplo, a, b);
  EXPECT_TRUE(solved.status.ok()) << solved.status.message();
  EXPECT_LT(solve_ratio(trial.precision(), a, solved.x, b), threshold);
  return solved;
}

std::optional<Uplo> either_routine(Trial& trial) {
  return trial.cycle<std::optional<Uplo>>({std::nullopt, Uplo::lower, Uplo::upper});
}

Dense matrix_for(Trial& trial, std::optional<Uplo> uplo) {
  const Index n = trial.size().n;
  return uplo ? trial.positive_definite(n) : trial.matrix(n, n);
}

std::vector<Size> some_sizes() { return repeated(3, {{60, 16}, {150}}); }

TEST_P(Mixed, SolvesAtEdgeSizes) {
  std::vector<Size> sizes = edge_sizes();
  std::erase_if(sizes, [](const Size& size) { return size.tile == 1 && size.n > 2; });
  sweep(sizes, [](Trial& trial) {
    const std::optional<Uplo> uplo = either_routine(trial);
    const auto [n, tile, m, k] = trial.size();
    const MixedStatus status = expect_solved(trial, uplo, matrix_for(trial, uplo), trial.matrix(n, k)).status;
    EXPECT_EQ(status.method() == MixedMethod::double_precision, n > 0 && k > 32);
    EXPECT_LE(status.iterations(), 10);
  });
}

TEST_P(Mixed, Large) {
  sweep(repeated(3, {{333, 150}, {1101}}), [](Trial& trial) {
    const std::optional<Uplo> uplo = either_routine(trial);
    const Index n = trial.size().n;
    Dense a = uplo ? trial.hermitian(n) : trial.matrix(n, n);
    for (Index i = 0; uplo && i < n; ++i) a(i, i) += 3 * std::sqrt(n);
    Dense b = trial.matrix(n, 3);
    for (Index i = 0; i < n; ++i) b(i, 1) = 0;
    const MixedStatus status = expect_solved(trial, uplo, a, b).status;
    EXPECT_EQ(status.method(), MixedMethod::refinement);
    EXPECT_GE(status.iterations(), 2);
    EXPECT_LE(status.iterations(), 8);
  });
}

// Where refinement begins to slow down depends on the routine and the hardware.
TEST_P(Mixed, GmresTakesOverWhereRefinementIsSlow) {
  for (const std::optional<Uplo> uplo : {std::optional<Uplo>(), std::optional(Uplo::lower)}) {
    std::vector<MixedMethod> methods;
    sweep(repeated(28, {{128, 64}}), [&](Trial& trial) {
      Dense a = Dense::identity(128);
      for (Index i = 0; i < 4; ++i) a(i, i) = std::ldexp(0.1, -static_cast<int>(methods.size()));
      methods.push_back(expect_solved(trial, uplo, trial.rotated(a), trial.matrix(128, 2)).status.method());
    });
    EXPECT_EQ(methods.front(), MixedMethod::refinement);
    EXPECT_GE(std::count(methods.begin(), methods.end(), MixedMethod::gmres), 2);
  }
}

TEST(Gmres, NeedsAStepForEachDistinctEigenvalue) {
  constexpr std::array<Complex, 4> eigenvalues = {{{-2, 1}, {3, 0}, {0, 0.5}, {1, -1}}};
  const std::vector<Complex> r = Random(Precision::z, 1).matrix(40, 1).entries();
  drivers::Gmres<Complex> gmres(r, 1.5, 1e-12);
  Index steps = 0;
  for (; !gmres.is_done(); ++steps) {
    std::vector<Complex> product = gmres.next();
    for (std::size_t i = 0; i < r.size(); ++i) product[i] *= eigenvalues[i % 4];
    gmres.extend(gmres.next(), product);
  }
  EXPECT_EQ(steps, 4);
  const std::vector<Complex> d = gmres.solution();
  for (std::size_t i = 0; i < r.size(); ++i) EXPECT_LT(std::abs(eigenvalues[i % 4] * d[i] - r[i]), 1e-14);
}

TEST_P(Mixed, FallsBackAndLeavesTheFactors) {
  sweep(repeated(3, {{260, 100}}), [](Trial& trial) {
    const std::optional<Uplo> uplo = either_routine(trial);
    const Dense a = trial.ill_conditioned(trial.size().n, 1e14);
    const Solved solved = expect_solved(trial, uplo, a, trial.matrix(a.rows(), 2));
    ASSERT_EQ(solved.status.method(), MixedMethod::double_precision);
    EXPECT_LT(uplo ? cholesky_ratio(trial.precision(), *uplo, a, solved.a)
                   : lu_ratio(trial.precision(), a, {solved.a, solved.pivots}),
              threshold);
  });
}

TEST_P(Mixed, AnyConditionNumber) {
  for (const double condition : {1e3, 1e5, 1e7, 1e9, 1e12}) {
    sweep(repeated(3, {{90, 32}}), [&](Trial& trial) {
      const Dense a = trial.ill_conditioned(trial.size().n, condition);
      expect_solved(trial, either_routine(trial), a, trial.matrix(90, 2));
    });
  }
}

// Wilkinson's matrix doubles its last column at each step. Beyond 128 rows that overflows single precision.
TEST_P(Mixed, LargePivotGrowth) {
  sweep({{20, 8}, {40}, {50, 16}, {140}}, [](Trial& trial) {
    const Index n = trial.size().n;
    Dense a = only(Part::lower, Dense(n, n, -1), Diag::unit);
    for (Index i = 0; i < n; ++i) a(i, n - 1) = 1;
    const Dense b = trial.matrix(n, 1);
    const Solved solved = solve(trial, {}, a, b);
    ASSERT_TRUE(solved.status.ok());
    // LU in double precision, LAPACK's too, loses as many digits as the entries grow.
    const bool fell_back = solved.status.method() == MixedMethod::double_precision;
    const double growth = std::ldexp(1.0, static_cast<int>(n - 1));
    EXPECT_TRUE(fell_back ? n > 20 : n < 128);
    EXPECT_LT(solve_ratio(trial.precision(), a, solved.x, b), fell_back ? growth : threshold);
    EXPECT_NEAR(solved.a(n - 1, n - 1).real() / (fell_back ? growth : 1), 1, 1e-13);
  });
}

TEST_P(Mixed, EntriesOutsideTheRangeOfSingle) {
  for (const auto& [of_a, of_b] : {std::pair{1e250, 1e200}, {1e-250, 1e-280}, {1.0, 1e300}, {1e-200, 1.0}}) {
    sweep(repeated(3, {{40, 16}}), [&, of_a = of_a, of_b = of_b](Trial& trial) {
      const std::optional<Uplo> uplo = either_routine(trial);
      const Solved solved =
          expect_solved(trial, uplo, of_a * matrix_for(trial, uplo), of_b * trial.matrix(40, 2));
      EXPECT_EQ(solved.status.method(), MixedMethod::refinement);
    });
  }
}

// Beside ‖A‖ ‖x‖ the first residual is small already, though x has only the digits of single precision.
TEST_P(Mixed, BadlyScaledRowsAndColumnsKeepTheirDigits) {
  sweep(some_sizes(), [](Trial& trial) {
    const std::optional<Uplo> uplo = either_routine(trial);
    const Index n = trial.size().n;
    Dense scale = Dense::identity(n);
    for (Index i = 0; i < n; ++i) scale(i, i) = std::ldexp(1.0, static_cast<int>(trial.below(40)));
    const Dense a = trial.positive_definite(n);
    const Dense b = trial.matrix(n, 2);
    const Solved solved = expect_solved(trial, uplo, scale * a * scale, scale * b);
    EXPECT_LT(solve_ratio(trial.precision(), a, scale * solved.x, b), threshold);
  });
}

TEST_P(Mixed, AHugeEntryOfXHidesNoStall) {
  for (const double condition : {1e5, 1e8, 1e10}) {
    sweep(repeated(6, {{30, 8}}), [&](Trial& trial) {
      const std::optional<Uplo> uplo = either_routine(trial);
      Dense scale = Dense::identity(30);
      scale(0, 0) = trial.cycle({0x1p-30, 0x1p-55});
      const Dense rows = uplo ? scale : Dense::identity(30);
      const Dense a = trial.ill_conditioned(trial.size().n, condition);
      const Dense b = a * Dense(30, 1, 1);
      const Solved solved = expect_solved(trial, uplo, rows * a * scale, rows * b);
      EXPECT_LT(solve_ratio(trial.precision(), a, scale * solved.x, b), threshold);
    });
  }
}

TEST_P(Mixed, ASystemWithoutASolutionIsLeftToDoublePrecision) {
  sweep(repeated(200, {{3}}), [](Trial& trial) {
    Dense a(3, 3);
    for (Index j = 0; j < 3; ++j) {
      for (Index i = 0; i < 2; ++i) a(i, j) = static_cast<double>(trial.below(19) - 9);
      a(2, j) = a(0, j) + a(1, j);
    }
    EXPECT_EQ(solve(trial, {}, a, Dense::identity(3).block(0, 0, 3, 1)).status.method(),
              MixedMethod::double_precision);
  });
}

/// Of a ring with some chords. Its rows sum to 0, but for rounding if it is weighted. In complex arithmetic
/// each vertex has a phase.
Dense laplacian(Trial& trial, Index n, bool is_weighted) {
  Dense a(n, n);
  for (Index edge = 0; edge < n + n / 4; ++edge) {
    const Index i = edge % n;
    const Index j = (i + 1 + (edge < n ? 0 : trial.below(n - 1))) % n;
    const double weight = is_weighted ? 1.5 + trial.number().real() : 1;
    const Complex turn = is_real(trial.precision()) || i % 2 == j % 2 ? 1 : Complex(0, i % 2 == 0 ? 1 : -1);
    a(i, i) += weight;
    a(j, j) += weight;
    a(i, j) -= weight * turn;
    a(j, i) -= weight * std::conj(turn);
  }
  return a;
}

// Only the factors in double precision tell the caller what the plain solve would.
TEST_P(Mixed, ASingularSystemWithASolutionIsLeftToDoublePrecision) {
  sweep(repeated(12, {{20}, {60, 16}, {270}}), [](Trial& trial) {
    const std::optional<Uplo> uplo = either_routine(trial);
    const Index n = trial.size().n;
    const Dense a = laplacian(trial, n, trial.cycle({false, true}));
    const Dense b = trial.cycle({1.0, 0.0}) * a * trial.matrix(n, 1);
    EXPECT_EQ(solve(trial, uplo, a, b).status.method(), MixedMethod::double_precision);
  });
}

TEST_P(Mixed, FailsAsTheDoubleSolversDo) {
  sweep(some_sizes(), [](Trial& trial) {
    const std::optional<Uplo> uplo = either_routine(trial);
    const Index n = trial.size().n;
    Dense a = matrix_for(trial, uplo);
    for (Index i = 0; i < n; ++i) a(i, 40) = 0;
    if (uplo) a(40, 40) = -1;
    if (uplo) a = mirrored(Uplo::upper, a);
    const MixedStatus status = solve(trial, uplo, a, trial.matrix(n, 2)).status;
    EXPECT_EQ(status.outcome(), uplo ? Outcome::not_positive_definite : Outcome::singular);
    EXPECT_EQ(status.info(), 41);
    EXPECT_EQ(status.method(), MixedMethod::double_precision);
  });
}

TEST_P(Mixed, NanIsLeftToTheDoubleSolvers) {
  sweep(repeated(4, {{30, 8}}), [](Trial& trial) {
    Dense a = trial.matrix(30, 30);
    Dense b = trial.matrix(30, 2);
    (trial.cycle({true, false}) ? a : b)(7, 1) = trial.cycle({not_a_number, infinity});
    const Solved solved = solve(trial, {}, a, b);
    EXPECT_EQ(solved.status.method(), MixedMethod::double_precision);
    EXPECT_LE(solved.status.iterations(), 1);
  });
}

TEST(MixedArguments, AreNamedIfIllegal) {
  Matrix<double> a(4, 4);
  Matrix<double> b(4, 2);
  Matrix<double> x(4, 2);
  Matrix<float> single(4, 2);
  std::vector<Index> pivots(4);
  const auto blamed = [&](MatrixView<double> matrix, std::size_t count, MatrixView<double> right,
                          MatrixView<double> solution) {
    return rejected_argument(
        [&] { static_cast<void>(gesv_mixed(matrix, std::span(pivots).first(count), right, solution)); },
        "gesv_mixed");
  };
  EXPECT_EQ(blamed(a.view().block(0, 0, 4, 3), 4, b.view(), x.view()), "a");
  EXPECT_EQ(blamed(a.view(), 3, b.view(), x.view()), "pivots");
  EXPECT_EQ(blamed(a.view(), 4, b.view().block(0, 0, 3, 2), x.view()), "b");
  EXPECT_EQ(blamed(a.view(), 4, b.view(), x.view().block(0, 0, 4, 1)), "x");
  EXPECT_EQ(blamed(a.view(), 4, b.view(), b.view()), "x");
  EXPECT_EQ(rejected_argument([&] { static_cast<void>(posv_mixed(Uplo{2}, a.view(), b.view(), x.view())); },
                              "posv_mixed"),
            "uplo");
  EXPECT_EQ(rejected_argument([&] { static_cast<void>(lag2s(a.view(), single.view())); }, "lag2s"), "b");
  EXPECT_EQ(rejected_argument([&] { lag2d(single.view(), a.view()); }, "lag2d"), "b");
}

}  // namespace
}  // namespace tegula::test
