#include <gtest/gtest.h>

#include <cmath>

#include "testing/support/spectral.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Tridiagonal);

/// C for a product with Q from `side`.
Dense other_factor(Trial& trial, Side side) {
  const Size& size = trial.size();
  return side == Side::left ? trial.matrix(size.n, size.k) : trial.matrix(size.k, size.n);
}

void expect_product(const Trial& trial, Side side, const Dense& q, const Dense& c, const Dense& product) {
  EXPECT_LT(difference_ratio(trial.precision(), product, side == Side::left ? q * c : c * q,
                             static_cast<double>(q.rows()) * norm_of(c)),
            threshold);
}

/// Takes Q from LAPACK, which shows that the output has its form.
void expect_one_stage(const Trial& trial, Uplo uplo, const Dense& a, const Reduced& result) {
  ASSERT_TRUE(result.status.ok()) << result.status.message();
  expect_reduction(trial.precision(), a, result, lapack_ungtr(uplo, result));
  for (Index i = 0; i < a.rows(); ++i) {
    ASSERT_EQ(result.reflectors(i, i), result.d(i, 0)) << "on the diagonal, at " << i;
    if (i == 0) continue;
    ASSERT_EQ(uplo == Uplo::lower ? result.reflectors(i, i - 1) : result.reflectors(i - 1, i),
              result.e(i - 1, 0))
        << "beside the diagonal, at " << i;
  }
}

Dense q_of_two_stages(Trial& trial, const Reduction& reduction) {
  return run_unmtr_2stage(trial, Side::left, Op::none, reduction, Dense::identity(reduction.d.rows()));
}

void expect_two_stages(Trial& trial, const Dense& a, const Reduced& result) {
  ASSERT_TRUE(result.status.ok()) << result.status.message();
  if (result.reflectors.rows() == a.rows()) {
    expect_reduction(trial.precision(), a, result, q_of_two_stages(trial, result));
  } else {
    expect_values(trial.precision(), lapack_eigenvalues(tridiagonal(result.d, result.e)),
                  lapack_eigenvalues(a));
  }
}

/// Reduces `scale` times `given` in one stage or in two, and expects the reduction of A.
void check_either(Trial& trial, const Dense& a, const Dense& given, double scale = 1) {
  const bool one_stage = trial.cycle({true, false});
  const Uplo uplo = trial.uplo();
  const Vectors q = trial.pick({Vectors::apart, Vectors::in_place});
  Reduced result =
      one_stage ? run_hetrd(trial, uplo, scale * given) : run_hetrd_2stage(trial, uplo, scale * given, q);
  ASSERT_TRUE(result.status.ok()) << result.status.message();
  result.d = 1 / scale * result.d;
  result.e = 1 / scale * result.e;
  expect_reduction(trial.precision(), a, result,
                   one_stage ? lapack_ungtr(uplo, result) : q_of_two_stages(trial, result));
}

void check_hetrd(Trial& trial) {
  const Uplo uplo = trial.uplo();
  const Dense a = trial.hermitian(trial.size().n);
  expect_one_stage(trial, uplo, a, run_hetrd(trial, uplo, a));
}

void check_unmtr(Trial& trial) {
  const Side side = trial.side();
  const Op op = trial.op();
  const Uplo uplo = trial.uplo();
  const Dense a = trial.hermitian(trial.size().n);
  const Dense c = other_factor(trial, side);
  const bool own = trial.pick({false, false, false, true});
  const Reduction reduction = own ? Reduction(run_hetrd(trial, uplo, a)) : lapack_hetrd(uplo, a);
  expect_product(trial, side, applied(op, lapack_ungtr(uplo, reduction)), c,
                 run_unmtr(trial, side, uplo, op, reduction, c));
}

void check_ungtr(Trial& trial) {
  const Uplo uplo = trial.uplo();
  const Index n = trial.size().n;
  const Reduction reduction = lapack_hetrd(uplo, trial.hermitian(n));
  PlacedMatrix q = overwritten(trial, uplo, reduction.reflectors);
  const Scalars tau(trial.precision(), reduction.tau, trial.placement());
  trial.call([&](auto&... x) { ungtr(uplo, x...); }, q, tau);
  EXPECT_LT(
      difference_ratio(trial.precision(), q.read(), lapack_ungtr(uplo, reduction), static_cast<double>(n)),
      threshold);
}

void check_hetrd_2stage(Trial& trial) {
  const Vectors q = trial.cycle({Vectors::apart, Vectors::in_place, Vectors::none});
  const Uplo uplo = trial.pick({Uplo::lower, Uplo::upper});
  const Dense a = trial.hermitian(trial.size().n);
  expect_two_stages(trial, a, run_hetrd_2stage(trial, uplo, a, q));
}

void check_unmtr_2stage(Trial& trial) {
  const Dense a = trial.hermitian(trial.size().n);
  const Reduced reduction = run_hetrd_2stage(trial, trial.uplo(), a);
  ASSERT_TRUE(reduction.status.ok()) << reduction.status.message();
  const Dense q = q_of_two_stages(trial, reduction);
  expect_reduction(trial.precision(), a, reduction, q);
  for (const Side side : {Side::left, Side::right}) {
    for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
      if (::testing::Test::HasFailure()) return;
      const Dense c = other_factor(trial, side);
      expect_product(trial, side, applied(op, q), c, run_unmtr_2stage(trial, side, op, reduction, c));
    }
  }
}

TEST_P(Tridiagonal, HetrdAtEdgeSizes) { sweep(spectral_sizes(), check_hetrd); }
TEST_P(Tridiagonal, UngtrAtEdgeSizes) { sweep(spectral_sizes(), check_ungtr); }
TEST_P(Tridiagonal, UnmtrAtEdgeSizes) {
  sweep(spectral_sizes(), check_unmtr);
  sweep(repeated(12, {{70, 32, 70, 37}}), check_unmtr);
}
TEST_P(Tridiagonal, Hetrd2stageAtEdgeSizes) { sweep(spectral_sizes(), check_hetrd_2stage); }
TEST_P(Tridiagonal, Unmtr2stageAtEdgeSizes) {
  sweep({{0},
         {1},
         {2},
         {3, 2},
         {9, 4, 9, 0},
         {33, {}, 33, 1},
         {66, 32, 66, 70},
         {131, 50, 131, 17},
         {270, {}, 270, 33}},
        check_unmtr_2stage);
}

TEST_P(Tridiagonal, HetrdGivesLapacksNumbers) {
  sweep(repeated(2, {{1}, {2}, {3}, {9, 4}, {40}, {70, 32}, {131}}), [](Trial& trial) {
    const Uplo uplo = trial.uplo();
    const Dense a = trial.hermitian(trial.size().n);
    const Reduced ours = run_hetrd(trial, uplo, a);
    const Reduction lapack = lapack_hetrd(uplo, a);
    expect_same_but_for_rounding(trial.precision(), a, ours.d, lapack.d, "d");
    expect_same_but_for_rounding(trial.precision(), a, ours.e, lapack.e, "e");
    expect_same_but_for_rounding(trial.precision(), a, ours.tau, lapack.tau, "tau");
    expect_same_but_for_rounding(trial.precision(), a, ours.reflectors, lapack.reflectors, "reflectors");
  });
}

TEST_P(Tridiagonal, QOfTwoStagesServesUnderAnotherTileSize) {
  sweep({{150, 40}, {150}}, [](Trial& trial) {
    const Dense a = trial.hermitian(trial.size().n);
    const Reduced result = run_hetrd_2stage(trial, trial.uplo(), a);
    const ScopedTile other(trial.size().tile ? std::nullopt : std::optional<Index>(56));
    expect_two_stages(trial, a, result);
  });
}

// Their columns need no reflector, or one of a single entry.
TEST_P(Tridiagonal, BandedMatrices) {
  for (const Index width : {0, 1, 2, 40}) {
    SCOPED_TRACE("width " + std::to_string(width));
    sweep({{100}, {100}, {100, 48}, {100, 48}}, [&](Trial& trial) {
      Dense a = trial.hermitian(trial.size().n);
      for (Index j = 0; j < a.cols(); ++j) {
        for (Index i = j + width + 1; i < a.rows(); ++i) a(i, j) = a(j, i) = 0;
      }
      check_either(trial, a, a);
    });
  }
}

// The squares of the entries overflow, or vanish.
TEST_P(Tridiagonal, HugeAndTinyEntries) {
  for (const int sign : {1, -1}) {
    const double scale = std::ldexp(1.0, sign * (max_exponent(GetParam()) - 30));
    SCOPED_TRACE(scale);
    sweep(repeated(2, {{7}, {100, 48}}), [&](Trial& trial) {
      const Dense a = trial.hermitian(trial.size().n);
      check_either(trial, a, a, scale);
    });
  }
}

TEST_P(Tridiagonal, IgnoresTheImaginaryPartOfTheDiagonal) {
  sweep(repeated(2, {{1}, {9, 4}, {100}}), [](Trial& trial) {
    const Dense a = trial.hermitian(trial.size().n);
    const double junk = trial.pick({3.5, not_a_number});
    Dense spoiled = a;
    for (Index i = 0; i < a.rows(); ++i) spoiled(i, i).imag(junk);
    const Uplo uplo = trial.pick({Uplo::lower, Uplo::upper});
    if (trial.cycle({true, false})) return expect_one_stage(trial, uplo, a, run_hetrd(trial, uplo, spoiled));
    expect_two_stages(trial, a, run_hetrd_2stage(trial, uplo, spoiled));
  });
}

TEST_P(Tridiagonal, ReportsNanOrInfinityAndChangesNothing) {
  sweep(repeated(4, {{1}, {9, 4}, {100}, {100, 48}}), [](Trial& trial) {
    const bool one_stage = trial.cycle({true, false});
    const Uplo uplo = trial.uplo();
    Dense a = trial.hermitian(trial.size().n);
    const Index row = trial.below(a.rows());
    const Index col = trial.below(a.rows());
    a(row, col) = a(col, row) = trial.pick({not_a_number, infinity, -infinity});
    const Vectors q = trial.pick({Vectors::none, Vectors::apart, Vectors::in_place});
    const Status status =
        (one_stage ? run_hetrd(trial, uplo, a) : run_hetrd_2stage(trial, uplo, a, q)).status;
    EXPECT_EQ(status.outcome(), Outcome::not_finite);
    EXPECT_TRUE(status.info() == row + 1 || status.info() == col + 1)
        << "info = " << status.info() << " for entry (" << row + 1 << ", " << col + 1 << ")";
  });
}

TEST_P(Tridiagonal, ManyThreadBlocks) {
  TEGULA_REQUIRE_GPU();
  sweep(repeated(2, {{1101}}), [](Trial& trial) {
    const bool one_stage = trial.cycle({true, false});
    const Uplo uplo = trial.pick({Uplo::lower, Uplo::upper});
    const Dense a = trial.hermitian(trial.size().n);
    const Reduced result = one_stage ? run_hetrd(trial, uplo, a) : run_hetrd_2stage(trial, uplo, a);
    ASSERT_TRUE(result.status.ok()) << result.status.message();
    const Dense identity = Dense::identity(a.rows());
    const Dense inverse = one_stage ? run_unmtr(trial, Side::left, uplo, Op::adjoint, result, identity)
                                    : run_unmtr_2stage(trial, Side::left, Op::adjoint, result, identity);
    expect_reduction(trial.precision(), a, result, adjoint(inverse));
  });
}

// From about these orders on, several passes of the sweeps' reflectors run behind each other in one kernel.
TEST_P(Tridiagonal, QOfTwoStagesWithSeveralPassesAtOnce) {
  TEGULA_REQUIRE_GPU();
  sweep({{is_single(GetParam()) ? 2203 : 1403, {}, 0, 150}}, [](Trial& trial) {
    const Dense a = trial.hermitian(trial.size().n);
    const Dense c = other_factor(trial, Side::left);
    const Reduced result = run_hetrd_2stage(trial, Uplo::lower, a);
    ASSERT_TRUE(result.status.ok()) << result.status.message();
    const Dense q_c = run_unmtr_2stage(trial, Side::left, Op::none, result, c);
    const Dense t_c = run_unmtr_2stage(trial, Side::left, Op::adjoint, result, a * q_c);
    EXPECT_LT(difference_ratio(trial.precision(), t_c, tridiagonal(result.d, result.e) * c,
                               norm_of(a) * norm_of(c)),
              threshold);
  });
}

}  // namespace
}  // namespace tegula::test
