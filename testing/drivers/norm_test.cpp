#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Norms);

double general_norm_of(Trial& trial, Norm kind, Part part, const Dense& a) {
  const PlacedMatrix stored = trial.operand(a, part);
  return trial.call([&](auto& x) { return norm(kind, x, part); }, stored).value;
}

double hermitian_norm_of(Trial& trial, Norm kind, Uplo uplo, const Dense& a) {
  const PlacedMatrix stored = trial.operand(a, uplo);
  return trial.call([&](auto& x) { return hermitian_norm(kind, uplo, x); }, stored).value;
}

/// The norm of a Hermitian matrix, from the whole of it or from either triangle.
double any_norm_of(Trial& trial, Norm kind, const Dense& a) {
  const Part part = trial.part();
  if (part == Part::all) return general_norm_of(trial, kind, part, a);
  return hermitian_norm_of(trial, kind, part == Part::lower ? Uplo::lower : Uplo::upper, a);
}

void expect_norm(const Trial& trial, double result, Norm kind, const Dense& a) {
  const double expected = norm_of(a, kind);
  // Rounding errors in a sum grow as the root of its length.
  const double length = kind == Norm::max ? 1 : static_cast<double>(std::max(a.rows(), a.cols()));
  const double ratio = result == expected ? 0 : std::abs(result - expected) / expected / std::sqrt(length);
  EXPECT_LT(ratio / epsilon(trial.precision()), threshold) << result << " instead of " << expected;
}

void check_norm(Trial& trial) {
  const Norm kind = trial.norm();
  const Part part = trial.part();
  const Dense a = trial.matrix(trial.size().m, trial.size().n);
  expect_norm(trial, general_norm_of(trial, kind, part, a), kind, only(part, a));
}

void check_hermitian_norm(Trial& trial) {
  const Norm kind = trial.norm();
  const Dense a = trial.hermitian(trial.size().n);
  expect_norm(trial, hermitian_norm_of(trial, kind, trial.uplo(), a), kind, a);
}

TEST_P(Norms, NormAtEdgeSizes) { sweep(edge_sizes(), check_norm); }
TEST_P(Norms, HermitianNormAtEdgeSizes) { sweep(edge_sizes(), check_hermitian_norm); }
TEST_P(Norms, EveryVariantOfNorm) { sweep(repeated(12, {{11, 4, 6}, {6, 4, 11}}), check_norm); }
TEST_P(Norms, EveryVariantOfHermitianNorm) { sweep(repeated(16, {{11, 4}}), check_hermitian_norm); }
TEST_P(Norms, LargeNorm) { sweep(repeated(4, large_sizes()), check_norm); }
TEST_P(Norms, LargeHermitianNorm) { sweep(repeated(4, large_sizes()), check_hermitian_norm); }
TEST_P(Norms, ThinNorm) { sweep(repeated(4, {{2, {}, 70000}, {70000, {}, 2}}), check_norm); }

TEST_P(Norms, TheLargestNumberBesideSmallOnesStaysFinite) {
  sweep(repeated(2, {{70, 32}, {70}}), [](Trial& trial) {
    const double largest = std::ldexp(2 - 2 * epsilon(trial.precision()), max_exponent(trial.precision()));
    Dense a = trial.matrix(70, 70);
    a(40, 3).real(largest);
    const Norm kind = trial.cycle({Norm::max, Norm::frobenius});
    expect_norm(trial, general_norm_of(trial, kind, Part::all, a), kind, a);
  });
}

/// For each norm and each way to store a Hermitian matrix.
std::vector<Size> all_variants() { return repeated(12, {{20}, {20, 8}}); }

void set_pair(Dense& a, Index row, Index col, Complex value) {
  a(col, row) = std::conj(value);
  a(row, col) = value;
}

TEST_P(Norms, NanWinsOverEverything) {
  sweep(all_variants(), [](Trial& trial) {
    Dense a = trial.hermitian(20);
    if (trial.pick({false, true})) a(0, 0) = a(19, 19) = infinity;
    const Index row = 1 + trial.below(18);
    const Index col = 1 + trial.below(18);
    const bool imaginary = !is_real(trial.precision()) && row != col && trial.pick({false, true});
    set_pair(a, row, col, imaginary ? Complex(1, not_a_number) : Complex(not_a_number));
    EXPECT_TRUE(std::isnan(any_norm_of(trial, trial.norm(), a)));
  });
}

TEST_P(Norms, InfinitiesGiveInfinity) {
  sweep(all_variants(), [](Trial& trial) {
    Dense a = trial.hermitian(20);
    set_pair(a, 3, 2, infinity);
    set_pair(a, 19, trial.below(20), -infinity);
    EXPECT_EQ(any_norm_of(trial, trial.norm(), a), infinity);
  });
}

TEST_P(Norms, ZeroMatrix) {
  sweep(all_variants(), [](Trial& trial) { EXPECT_EQ(any_norm_of(trial, trial.norm(), Dense(20, 20)), 0); });
}

void check_scaled(Trial& trial, int exponent) {
  const Norm kind = trial.norm();
  const Dense a = rounded(trial.precision(), std::ldexp(1, exponent) * trial.hermitian(20));
  expect_norm(trial, any_norm_of(trial, kind, a), kind, a);
}

TEST_P(Norms, EntriesNearOverflow) {
  sweep(all_variants(), [](Trial& trial) { check_scaled(trial, max_exponent(trial.precision()) - 4); });
}

TEST_P(Norms, EntriesNearUnderflow) {
  sweep(all_variants(), [](Trial& trial) { check_scaled(trial, 1 - max_exponent(trial.precision())); });
}

TEST_P(Norms, OneHugeEntryAmongTinyOnes) {
  sweep(all_variants(), [](Trial& trial) {
    const Norm kind = trial.norm();
    const int exponent = max_exponent(trial.precision());
    Dense a = rounded(trial.precision(), std::ldexp(1, 10 - exponent) * trial.hermitian(20));
    const Index at = trial.below(20);
    a(at, at) = std::ldexp(-1.5, exponent);
    expect_norm(trial, any_norm_of(trial, kind, a), kind, a);
  });
}

TEST_P(Norms, OverflowsOnlyIfTheNormDoes) {
  sweep(all_variants(), [](Trial& trial) {
    const Norm kind = trial.norm();
    const double huge = std::ldexp(1, max_exponent(trial.precision()));
    EXPECT_EQ(any_norm_of(trial, kind, Dense(20, 20, huge)), kind == Norm::max ? huge : infinity);
  });
}

TEST_P(Norms, IgnoresTheImaginaryPartOfAHermitianDiagonal) {
  sweep(repeated(8, {{9}, {9, 4}}), [](Trial& trial) {
    const Norm kind = trial.norm();
    const double junk = trial.cycle({3.5, not_a_number});
    const Dense a = trial.hermitian(9);
    Dense spoiled = a;
    for (Index i = 0; i < 9; ++i) spoiled(i, i).imag(junk);
    expect_norm(trial, hermitian_norm_of(trial, kind, trial.pick({Uplo::lower, Uplo::upper}), spoiled), kind,
                a);
  });
}

}  // namespace
}  // namespace tegula::test
