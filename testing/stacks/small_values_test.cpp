// A stack keeps the digits of small values as a single call does, and loses nothing of a member that it
// refuses.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "tegula/tegula.hpp"

namespace tegula::test {
namespace {

constexpr Index count = 20;

/// `entry(i, j, scales)` gives the members, from random scales of so many decades.
template <class R, class Entry>
std::vector<R> graded(Index n, double decades, Entry entry) {
  std::mt19937 random(n);
  std::uniform_real_distribution<double> exponent(-decades, 0);
  std::vector<R> a;
  for (Index k = 0; k < count; ++k) {
    std::vector<double> scales(2 * n);
    for (double& scale : scales) scale = std::pow(10.0, exponent(random));
    for (Index place = 0; place < n * n; ++place)
      a.push_back(static_cast<R>(entry(place % n, place / n, scales)));
  }
  return a;
}

/// `solve(a, values)` takes either stacks or one matrix.
template <class R, class Solve>
void expect_same_digits(Index n, std::vector<R> a, Solve solve) {
  std::vector<R> values(n * count);
  std::vector<R> expected(n);
  const StackView matrices(MatrixView(a.data(), n, n), count);
  ASSERT_TRUE(solve(matrices, StackView<R>::vectors(values.data(), n, count)).ok());
  for (Index k = 0; k < count; ++k) {
    ASSERT_TRUE(solve(matrices[k], std::span(expected)).ok());
    for (Index i = 0; i < n; ++i) {
      ASSERT_GT(expected[i], 0);
      ASSERT_NEAR(values[k * n + i] / expected[i], 1, 10 * n * std::numeric_limits<R>::epsilon())
          << "value " << i << " of member " << k << ", of order " << n;
    }
  }
}

template <class R>
class SmallValues : public ::testing::Test {};
using Reals = ::testing::Types<float, double>;
TYPED_TEST_SUITE(SmallValues, Reals);

TYPED_TEST(SmallValues, OfAScaledDominantTridiagonalMatrix) {
  const auto entry = [](Index i, Index j, const std::vector<double>& scales) {
    return scales[i] * scales[j] * (i == j ? 1 : (std::abs(i - j) == 1 ? 0.25 : 0));
  };
  for (const Index n : {4, 8, 32, 40}) {
    expect_same_digits(n, graded<TypeParam>(n, std::same_as<TypeParam, float> ? 6 : 12, entry),
                       [](const auto& a, const auto& w) { return heevd(Uplo::lower, a, w); });
  }
}

TYPED_TEST(SmallValues, OfABidiagonalMatrix) {
  const auto entry = [](Index i, Index j, const std::vector<double>& scales) {
    return i == j || i + 1 == j ? scales[i + j] : 0;
  };
  for (const Index n : {4, 8, 32, 40}) {
    expect_same_digits(n, graded<TypeParam>(n, std::same_as<TypeParam, float> ? 2 : 5, entry),
                       [](const auto& a, const auto& s) { return gesvd(a, s); });
  }
}

TEST(RefusedMembers, KeepABThatIsNotFinite) {
  constexpr Index n = 40;
  std::vector<double> b(2 * n * n, 1);
  const StackView metrics(MatrixView(b.data(), n, n), 2);
  for (Index i = 0; i < 2 * n; ++i) metrics[i / n](i % n, i % n) = 2 * n;
  metrics[1](7, 3) = HUGE_VAL;
  const std::vector<double> given = b;
  std::vector<double> w(2 * n);
  const StackStatus status =
      hegvd(Pencil::ax_bx, Uplo::lower, StackView(MatrixView(given.data(), n, n), 2, 0), metrics,
            StackView<double>::vectors(w.data(), n, 2));
  EXPECT_TRUE(status[0].ok());
  EXPECT_EQ(status[1].outcome(), Outcome::not_finite);
  EXPECT_TRUE(std::equal(b.begin() + n * n, b.end(), given.begin() + n * n));
}

TEST(EmptyMembers, MayHavePivotsOfAnyLayout) {
  double a = 2;
  double b = 6;
  const Index pivot = 1;
  const StackView<const Index> pivots(
      {MatrixView(&pivot, 0, 1, 4, Layout::row_major), MatrixView(&pivot, 1, 1)});
  getrs(Op::none, StackView<double>({MatrixView<double>(), MatrixView(&a, 1, 1)}), pivots,
        StackView<double>({MatrixView<double>(), MatrixView(&b, 1, 1)}));
  EXPECT_EQ(b, 3);
}

}  // namespace
}  // namespace tegula::test
