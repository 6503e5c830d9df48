// Small calls on device memory, which the calling thread queues itself.
#include <gtest/gtest.h>

#include <future>
#include <vector>

#include "testing/support/spectral.hpp"

namespace tegula::test {
namespace {

class Shortcut : public ::testing::Test {
 protected:
  void SetUp() override { TEGULA_REQUIRE_GPU(); }
  void TearDown() override { configure({}); }

  static Placement on_device() { return {Memory::device, gpus().back()}; }

  /// With the pivots on the host.
  static Dense solved(const Dense& a, const Dense& b, Index info = 0) {
    PlacedMatrix stored(Precision::z, a, on_device());
    PlacedMatrix x(Precision::z, b, on_device());
    std::vector<Index> pivots(static_cast<std::size_t>(a.rows()));
    EXPECT_EQ(gesv(stored.view<Complex>(), pivots, x.view<Complex>()).info(), info);
    EXPECT_LT(lu_ratio(Precision::z, a, {stored.read(), pivots}), threshold);
    return x.read();
  }

  Random random{Precision::z, 1};
  const Dense matrix = random.matrix(150, 150);
  const Dense sides = random.matrix(150, 2);
};

TEST_F(Shortcut, GivesTheSchedulersBitsAndCountsItsTasks) {
  configure({.scheduler = "dmdas"});
  reset_statistics();
  const Dense scheduled = solved(matrix, sides);
  const Statistics expected = statistics();
  configure({});
  reset_statistics();
  EXPECT_TRUE(same_bits(solved(matrix, sides), scheduled));
  EXPECT_LT(solve_ratio(Precision::z, matrix, scheduled, sides), threshold);
  EXPECT_EQ(statistics().finished_flops, statistics().submitted_flops);
  EXPECT_DOUBLE_EQ(statistics().finished_flops, expected.finished_flops);
}

TEST_F(Shortcut, KeepsBIfAIsSingular) {
  Dense singular = matrix;
  for (Index i = 0; i < singular.rows(); ++i) singular(i, 140) = 0;
  EXPECT_TRUE(same_bits(solved(singular, sides, 141), sides));
}

TEST_F(Shortcut, ThreadsThatFindItTakenGoThroughTheScheduler) {
  const Dense expected = solved(matrix, sides);
  std::vector<std::future<void>> threads(4);
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (int i = 0; i < 10; ++i) EXPECT_TRUE(same_bits(solved(matrix, sides), expected));
    });
  }
}

TEST_F(Shortcut, TakesAColumnOfAVeryTallMatrixOnTheHost) {
  const Index n = matrix.rows();
  PlacedMatrix stored(Precision::z, matrix, on_device());
  std::vector<Index> pivots(static_cast<std::size_t>(n));
  Dense x = sides.block(0, 0, n, 1);
  EXPECT_TRUE(
      gesv(stored.view<Complex>(), pivots, MatrixView(x.entries().data(), n, 1, Index{1} << 30)).ok());
  EXPECT_LT(solve_ratio(Precision::z, matrix, x, sides.block(0, 0, n, 1)), threshold);
}

TEST_F(Shortcut, GivesItsMemoryBack) {
  solved(matrix, sides);
  EXPECT_GT(statistics().gpu_bytes, 0U);
  release_memory();
  EXPECT_EQ(statistics().gpu_bytes, 0U);
  EXPECT_LT(solve_ratio(Precision::z, matrix, solved(matrix, sides), sides), threshold);
}

}  // namespace
}  // namespace tegula::test
