#include "src/bindings/lapack/cost_model.hpp"

#include <gtest/gtest.h>

#include <array>

namespace tegula::lapack {
namespace {

bool wins(const Work& effort, const cost::Resources& resources = {.threads = 16}) {
  return cost::gain(effort, resources) > 0;
}

auto square_calls(Index n) {
  return std::array{work::gemm<double>(n, n, n), work::lu<double>(n, n, 1),    work::cholesky<double>(n),
                    work::qr<double>(n, n),      work::eigen<double>(n, true), work::svd<double>(n, n, true)};
}

TEST(CostModel, LargeCallsWinAndSmallOnesLose) {
  for (const Work& effort : square_calls(8192)) EXPECT_TRUE(wins(effort));
  for (const Work& effort : square_calls(256)) EXPECT_FALSE(wins(effort, {.threads = 1}));
}

TEST(CostModel, CopiesOutweighThinWork) {
  EXPECT_FALSE(wins(work::gemm<double>(16384, 16384, cost::least_order)));
  EXPECT_FALSE(wins(work::trsm<double>(16384, 1), {.threads = 1}));
  EXPECT_TRUE(wins(work::trsm<double>(16384, 16384)));
}

TEST(CostModel, TheProgramsThreadsCountAndSoDoOtherCallers) {
  const Work product = work::gemm<double>(512, 512, 512);
  EXPECT_FALSE(wins(product));
  EXPECT_TRUE(wins(product, {.threads = 1}));
  EXPECT_FALSE(wins(product, {.threads = 1, .callers = 16}));
}

TEST(CostModel, AGpuWithSlowDoublePrecisionLosesProducts) {
  EXPECT_FALSE(wins(work::gemm<double>(8192, 8192, 8192), {.threads = 16, .gpu_flops = 1e12}));
}

TEST(CostModel, OnlyAVeryLargeCallRepaysTheStartAlone) {
  EXPECT_LT(cost::gain(work::eigen<double>(2048, true), {.threads = 16}), cost::start_seconds);
  EXPECT_GT(cost::gain(work::eigen<double>(8192, true), {.threads = 16}), cost::start_seconds);
}

}  // namespace
}  // namespace tegula::lapack
