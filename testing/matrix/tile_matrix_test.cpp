// The life of a tile matrix: who holds the array, and when.
#include <gtest/gtest.h>

#include <optional>
#include <utility>
#include <vector>

#include "testing/support/errors.hpp"
#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

constexpr Index order = 50;

/// A system in each kind of memory.
class TileMatrixLife : public ::testing::TestWithParam<Memory> {
 protected:
  void SetUp() override {
    if (GetParam() != Memory::pageable) {
      TEGULA_REQUIRE_GPU();
    }
    const Placement placement{.memory = GetParam(), .device = gpus().empty() ? 0 : gpus()[0], .tile = 16};
    a_array.emplace(Precision::d, a_values, placement);
    b_array.emplace(Precision::d, b_values, placement);
  }

  void expect_solution() const {
    EXPECT_LT(solve_ratio(Precision::d, a_values, b_array->read(), b_values), threshold);
  }

  Random random{Precision::d, 7};
  Dense a_values = random.positive_definite(order);
  Dense b_values = random.matrix(order, 3);
  std::optional<PlacedMatrix> a_array;
  std::optional<PlacedMatrix> b_array;
};

INSTANTIATE_TEST_SUITE_P(, TileMatrixLife,
                         ::testing::Values(Memory::pageable, Memory::pinned, Memory::device),
                         [](const auto& memory) { return name_of(memory.param); });

TEST_P(TileMatrixLife, TakesTheArrayAsItIsAtTheFirstCall) {
  auto a = a_array->tiles<double>();
  a_array->write(3 * Dense::identity(order));
  EXPECT_EQ(norm(Norm::one, a).get(), 3);
}

TEST_P(TileMatrixLife, TakesTheArrayAsItIsAfterEachWait) {
  auto a = a_array->tiles<double>();
  auto b = b_array->tiles<double>();
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(posv(Uplo::lower, a, b).get().ok());
    a.wait();
    b.wait();
    expect_solution();
    a_array->write(a_values = random.positive_definite(order));
    b_array->write(b_values = random.matrix(order, 3));
  }
}

TEST_P(TileMatrixLife, WaitForAnInputEndsItsUse) {
  auto a = a_array->tiles<double>();
  PlacedMatrix copy_array(Precision::d, Dense(order, order));
  auto product = copy_array.tiles<double>();
  for (int round = 0; round < 20; ++round) gemm(Op::none, Op::none, 1, a, a, 0, product);
  a.wait();
  a_array->write(Dense(order, order, not_a_number));
  product.wait();
  const double scale = norm_of(a_values) * norm_of(a_values);
  EXPECT_LT(difference_ratio(Precision::d, copy_array.read(), a_values * a_values, scale), threshold);
}

TEST_P(TileMatrixLife, FactorServesManyRightHandSides) {
  auto a = a_array->tiles<double>();
  auto b = b_array->tiles<double>();
  auto status = potrf(Uplo::upper, a);
  for (int round = 0; round < 3; ++round) {
    b_array->write(b_values = random.matrix(order, 3));
    potrs(Uplo::upper, a, b);
    b.wait();
    expect_solution();
  }
  EXPECT_TRUE(status.get().ok());
}

TEST_P(TileMatrixLife, WaitWithoutWorkChangesNothing) {
  auto a = a_array->tiles<double>();
  a.wait();
  a.wait();
  EXPECT_TRUE(a_array->unchanged());
}

TEST_P(TileMatrixLife, DestructionWaitsAndDeliversTheResult) {
  {
    auto a = a_array->tiles<double>();
    auto b = b_array->tiles<double>();
    static_cast<void>(posv(Uplo::lower, a, b));
  }
  expect_solution();
}

TEST_P(TileMatrixLife, InputMayBeFreedBeforeTheOutputIsReady) {
  auto b = b_array->tiles<double>();
  {
    auto a = a_array->tiles<double>();
    std::vector<Index> pivot_array(order);
    TilePivots pivots(pivot_array);
    static_cast<void>(getrf(a, pivots));
    getrs(Op::none, a, pivots, b);
  }
  a_array.reset();
  b.wait();
  expect_solution();
}

TEST_P(TileMatrixLife, PendingOutlivesItsMatrices) {
  a_values(39, 39) = -1;
  a_array->write(a_values);
  auto [size, status] = [&] {
    auto a = a_array->tiles<double>();
    return std::pair{norm(Norm::max, a), potrf(Uplo::lower, a)};
  }();
  a_array.reset();
  for (int call = 0; call < 2; ++call) {
    EXPECT_EQ(status.get().info(), 40);
    EXPECT_EQ(size.get(), norm_of(a_values, Norm::max));
  }
}

TEST_P(TileMatrixLife, MovesWhileCallsRun) {
  auto a = a_array->tiles<double>();
  auto b = b_array->tiles<double>();
  auto status = potrf(Uplo::lower, a);
  const TileMatrix<double> moved(std::move(a));
  potrs(Uplo::lower, moved, b);
  // Assignment ends the life of the old matrix, as destruction does.
  b = TileMatrix<double>(MatrixView<double>());
  expect_solution();
  EXPECT_TRUE(status.get().ok());
}

TEST_P(TileMatrixLife, RejectedCallLeavesTheGraphIntact) {
  auto a = a_array->tiles<double>();
  auto b = b_array->tiles<double>();
  auto status = potrf(Uplo::lower, a);
  EXPECT_EQ(rejected_argument([&] { static_cast<void>(potrf(Uplo::lower, b)); }), "a");
  potrs(Uplo::lower, a, b);
  b.wait();
  expect_solution();
  EXPECT_TRUE(status.get().ok());
}

TEST_P(TileMatrixLife, CallsOnViewsRunBesideAGraph) {
  auto a = a_array->tiles<double>();
  auto status = potrf(Uplo::lower, a);
  const ScopedTile tile(8);
  PlacedMatrix other(Precision::d, a_values);
  EXPECT_TRUE(posv(Uplo::upper, other.view<double>(), b_array->view<double>()).ok());
  expect_solution();
  EXPECT_TRUE(status.get().ok());
}

TEST(TileMatrixSetUp, ReportsItsSizes) {
  Matrix<float> array(30, 20);
  const TileMatrix a(array.view().transposed(), 7);
  EXPECT_EQ(a.rows(), 20);
  EXPECT_EQ(a.cols(), 30);
  EXPECT_EQ(a.tile_size(), 7);
  std::vector<Index> pivots(9);
  EXPECT_EQ(TilePivots(pivots).rows(), 9);
  EXPECT_EQ(TilePivots(pivots).cols(), 1);
}

TEST(TileMatrixSetUp, TileSizeComesFromTheArgumentThenTheOptions) {
  Matrix<float> array(30, 20);
  EXPECT_GT(TileMatrix(array.view()).tile_size(), 0);
  const ScopedTile tile(5);
  EXPECT_EQ(TileMatrix(array.view()).tile_size(), 5);
  EXPECT_EQ(TileMatrix(array.view(), 7).tile_size(), 7);
}

TEST(TileMatrixSetUp, TileMayBeFarLargerThanTheMatrix) {
  Matrix<double> array(5, 5);
  TileMatrix a(array.view(), INT32_MAX);
  tegula::fill(0, 4, a);
  EXPECT_TRUE(potrf(Uplo::lower, a).get().ok());
  a.wait();
  EXPECT_EQ(array(4, 4), 2);
}

TEST(TileMatrixSetUp, RefusesIllegalArguments) {
  Matrix<double> array(4, 4);
  const auto rejected = [](MatrixView<double> view, Index tile) {
    return rejected_argument([&] { TileMatrix<double>(view, tile); });
  };
  EXPECT_EQ(rejected(array.view(), 0), "tile");
  EXPECT_EQ(rejected(array.view(), -2), "tile");
  EXPECT_EQ(rejected({array.data(), 4, 4, 3}, 2), "array");
  EXPECT_EQ(rejected({array.data(), -4, 4, 4}, 2), "array");
  EXPECT_EQ(rejected({nullptr, 4, 4}, 2), "array");
}

TEST(TileMatrixSetUp, RefusesToWaitOnAMovedFromMatrix) {
  Matrix<double> array(4, 4);
  TileMatrix a(array.view());
  const TileMatrix moved(std::move(a));
  EXPECT_THROW(a.wait(), Error);  // NOLINT(bugprone-use-after-move)
}

}  // namespace
}  // namespace tegula::test
