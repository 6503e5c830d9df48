#include <gtest/gtest.h>

#include <array>
#include <type_traits>

#include "tegula/matrix.hpp"
#include "testing/support/errors.hpp"

namespace tegula::test {
namespace {

static_assert(std::is_convertible_v<MatrixView<double>, MatrixView<const double>>);
static_assert(!std::is_convertible_v<MatrixView<const double>, MatrixView<double>>);
static_assert(!std::is_convertible_v<MatrixView<float>, MatrixView<const double>>);

class View : public ::testing::Test {
 protected:
  std::array<double, 40> array{};
  double* data = array.data();
};

TEST_F(View, IsEmptyByDefault) {
  const MatrixView<double> a;
  EXPECT_EQ(a.rows(), 0);
  EXPECT_EQ(a.cols(), 0);
  EXPECT_FALSE(a.stream().has_value());
}

TEST_F(View, FindsEntriesInEitherLayout) {
  EXPECT_EQ(&MatrixView(data, 3, 4, 7)(2, 3), data + 2 + 3 * 7);
  EXPECT_EQ(&MatrixView(data, 3, 4, 7, Layout::row_major)(2, 3), data + 2 * 7 + 3);
}

TEST_F(View, HasNoPaddingByDefault) {
  EXPECT_EQ(MatrixView(data, 3, 4).ld(), 3);
  EXPECT_EQ(MatrixView(data, 3, 4, Layout::row_major).ld(), 4);
  EXPECT_EQ(MatrixView(data, 0, 4).ld(), 1);
}

TEST_F(View, BlockSharesTheEntries) {
  for (const Layout layout : {Layout::column_major, Layout::row_major}) {
    const MatrixView a(data, 4, 5, 7, layout);
    const MatrixView block = a.block(1, 2, 3, 2);
    EXPECT_EQ(block.rows(), 3);
    EXPECT_EQ(block.cols(), 2);
    EXPECT_EQ(&block(2, 1), &a(3, 3));
  }
}

TEST_F(View, EmptyBlockMayLieAtTheEdge) {
  const MatrixView a(data, 4, 5);
  EXPECT_EQ(a.block(4, 0, 0, 5).cols(), 5);
  EXPECT_EQ(a.block(4, 5, 0, 0).rows(), 0);
}

TEST_F(View, RefusesABlockOutsideTheMatrix) {
  const auto rejected = [this](Index row, Index col, Index rows, Index cols) {
    return rejected_argument([&] { MatrixView(data, 4, 5).block(row, col, rows, cols); }, "block");
  };
  EXPECT_EQ(rejected(-1, 0, 1, 1), "row");
  EXPECT_EQ(rejected(5, 0, 0, 1), "row");
  EXPECT_EQ(rejected(0, -1, 1, 1), "col");
  EXPECT_EQ(rejected(0, 6, 1, 0), "col");
  EXPECT_EQ(rejected(2, 0, 3, 1), "rows");
  EXPECT_EQ(rejected(2, 0, -1, 1), "rows");
  EXPECT_EQ(rejected(0, 2, 1, 4), "cols");
  EXPECT_EQ(rejected(0, 2, 1, INT64_MAX), "cols");
}

TEST_F(View, TransposeSharesTheEntries) {
  const MatrixView a(data, 4, 5, 7);
  const MatrixView transpose = a.transposed();
  EXPECT_EQ(transpose.rows(), 5);
  EXPECT_EQ(transpose.cols(), 4);
  EXPECT_EQ(&transpose(4, 1), &a(1, 4));
  EXPECT_EQ(&transpose.transposed()(1, 4), &a(1, 4));
}

TEST_F(View, DerivedViewsKeepTheStream) {
  // A view only carries the handle, so any address serves.
  auto* const stream = reinterpret_cast<Stream>(data);
  const MatrixView a = MatrixView(data, 4, 5).after(stream);
  EXPECT_EQ(a.stream(), stream);
  EXPECT_EQ(a.block(1, 1, 2, 2).stream(), stream);
  EXPECT_EQ(a.transposed().stream(), stream);
  EXPECT_EQ(MatrixView<const double>(a).stream(), stream);
}

}  // namespace
}  // namespace tegula::test
