#include <gtest/gtest.h>

#include <cmath>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Triangles);

std::vector<Size> sizes() { return {{0}, {1}, {2, 1}, {9, 4}, {33}, {70, 32}, {200, 96}}; }

TEST_P(Triangles, Trtri) {
  sweep(repeated(4, sizes()), [](Trial& trial) {
    const Uplo uplo = trial.uplo();
    const Diag diag = trial.diag();
    const Dense a = only(part_of(uplo), trial.triangular(trial.size().n, uplo, diag), diag);
    PlacedMatrix both = trial.operand(a, uplo, diag);
    ASSERT_TRUE(trial.call([&](auto& x) { return trtri(uplo, diag, x); }, both).status.ok());
    EXPECT_LT(inverse_ratio(trial.precision(), a, only(part_of(uplo), both.read(), diag)), 30);
  });
}

TEST_P(Triangles, TrtriNamesTheFirstZero) {
  sweep(repeated(2, {{9, 4}, {70}}), [](Trial& trial) {
    const Uplo uplo = trial.uplo();
    Dense a = trial.triangular(trial.size().n, uplo, Diag::non_unit);
    a(5, 5) = a(8, 8) = 0;
    PlacedMatrix both = trial.operand(a, uplo);
    const Status status = trial.call([&](auto& x) { return trtri(uplo, Diag::non_unit, x); }, both).status;
    EXPECT_EQ(status.outcome(), Outcome::singular);
    EXPECT_EQ(status.info(), 6);
    EXPECT_TRUE(both.unchanged());
  });
}

std::pair<Complex, double> run_lu_logdet(Trial& trial, const Dense& a, const std::vector<Index>& swaps) {
  const PlacedMatrix factors = trial.operand(a);
  const Pivots pivots(swaps, trial.placement());
  Scalars sign(trial.precision(), Dense(2, 1, 7), trial.placement());
  const double logarithm =
      trial.call([](auto&... x) { return lu_logdet(x...); }, factors, pivots, sign).value;
  return {sign.read(1)(0, 0), logarithm};
}

TEST_P(Triangles, LogDeterminantsNeverOverflow) {
  sweep(repeated(3, sizes()), [](Trial& trial) {
    const Index n = trial.size().n;
    const int most = max_exponent(trial.precision());
    const int exponent = trial.cycle({0, most, 10 - most});
    const Dense a = trial.matrix(n, n);
    const Dense scaled = rounded(trial.precision(), std::ldexp(1.0, exponent) * a);
    std::vector<Index> swaps;
    Complex sign = 1;
    long double logarithm = 0;
    for (Index i = 0; i < n; ++i) {
      swaps.push_back(i + 1 + trial.below(2) * trial.below(n - i));
      const Complex entry = std::ldexp(1.0, -exponent) * scaled(i, i);
      sign *= (swaps.back() == i + 1 ? entry : -entry) / std::abs(entry);
      logarithm += std::log(std::abs(entry)) + exponent * std::log(2.0L);
    }
    const auto expected = static_cast<double>(logarithm);
    const double bound = 30 * epsilon(trial.precision()) * static_cast<double>(n);
    const auto [found_sign, found] = run_lu_logdet(trial, scaled, swaps);
    EXPECT_LE(std::abs(found_sign - sign), bound);
    EXPECT_NEAR(found, expected, bound * (1 + std::abs(exponent)));

    const PlacedMatrix factor = trial.operand(scaled, trial.uplo());
    EXPECT_NEAR(trial.call([](auto& x) { return cholesky_logdet(x); }, factor).value, 2 * expected,
                2 * bound * (1 + std::abs(exponent)));
  });
}

TEST_P(Triangles, LogDeterminantOfZeroAndOfNan) {
  sweep({{3, 2}, {3}}, [](Trial& trial) {
    Dense a = trial.matrix(3, 3);
    a(1, 1) = 0;
    EXPECT_EQ(run_lu_logdet(trial, a, {2, 2, 3}), std::pair(Complex(0), -infinity));
    a(2, 2) = not_a_number;
    const auto [sign, logarithm] = run_lu_logdet(trial, a, {2, 2, 3});
    EXPECT_TRUE(std::isnan(sign.real()) && std::isnan(logarithm));
  });
}

}  // namespace
}  // namespace tegula::test
