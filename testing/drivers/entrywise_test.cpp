#include <gtest/gtest.h>

#include <cmath>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Entrywise);

void check_copy(Trial& trial) {
  const Part part = trial.part();
  const Dense a = trial.matrix(trial.size().m, trial.size().n);
  const PlacedMatrix from = trial.operand(a, part);
  PlacedMatrix to = trial.operand(Dense(a.rows(), a.cols(), not_a_number), part);
  trial.call([&](auto&... x) { tegula::copy(x..., part); }, from, to);
  EXPECT_EQ(norm_of(to.read() - only(part, a)), 0);
}

void check_fill(Trial& trial) {
  const Part part = trial.part();
  const auto off_diagonal = trial.pick<Complex>({0, trial.number()});
  const auto diagonal = trial.pick<Complex>({off_diagonal, 1, trial.number()});
  Dense expected(trial.size().m, trial.size().n, off_diagonal);
  for (Index i = 0; i < expected.rows() && i < expected.cols(); ++i) expected(i, i) = diagonal;
  PlacedMatrix a = trial.operand(Dense(expected.rows(), expected.cols(), not_a_number), part);
  trial.call([&](auto& x) { tegula::fill(Number{off_diagonal}, Number{diagonal}, x, part); }, a);
  EXPECT_EQ(norm_of(a.read() - only(part, expected)), 0);
}

/// More rows, and more columns, than the second dimension of a CUDA grid has blocks.
std::vector<Size> thin_sizes() { return {{2, {}, 70000}, {70000, {}, 2}}; }

TEST_P(Entrywise, CopyAtEdgeSizes) { sweep(edge_sizes(), check_copy); }
TEST_P(Entrywise, FillAtEdgeSizes) { sweep(edge_sizes(), check_fill); }
TEST_P(Entrywise, LargeCopy) { sweep(repeated(3, large_sizes()), check_copy); }
TEST_P(Entrywise, LargeFill) { sweep(repeated(3, large_sizes()), check_fill); }
TEST_P(Entrywise, ThinCopy) { sweep(thin_sizes(), check_copy); }
TEST_P(Entrywise, ThinFill) { sweep(thin_sizes(), check_fill); }

TEST_P(Entrywise, CopyBetweenAnyTwoMemoriesAndLayouts) {
  sweep(repeated(gpus().empty() ? 4 : 36, {{37, {}, 45}, {37, 32, 45}}), [](Trial& trial) {
    const auto place = [&] {
      Placement placement{.layout = trial.cycle({Layout::column_major, Layout::row_major}), .padding = 2};
      if (!gpus().empty()) {
        placement.memory = trial.cycle({Memory::pageable, Memory::pinned, Memory::device});
        placement.device = trial.pick({gpus().front(), gpus().back()});
      }
      return placement;
    };
    const Dense a = trial.matrix(45, 37);
    const PlacedMatrix from(trial.precision(), a, place());
    PlacedMatrix to(trial.precision(), Dense(45, 37), place());
    trial.call([](auto&... x) { tegula::copy(x...); }, from, to);
    EXPECT_EQ(norm_of(to.read() - a), 0);
  });
}

TEST_P(Entrywise, CopyKeepsSpecialValues) {
  sweep(repeated(6, {{2}, {2, 1}}), [](Trial& trial) {
    const double tiny = std::ldexp(1, -max_exponent(trial.precision()) - 10);
    const PlacedMatrix from = trial.operand(Dense::from_rows({{infinity, -0.0}, {tiny, not_a_number}}));
    PlacedMatrix to = trial.operand(Dense(2, 2, 1));
    trial.call([](auto&... x) { tegula::copy(x...); }, from, to);
    const Dense b = to.read();
    EXPECT_EQ(b(0, 0), infinity);
    EXPECT_TRUE(b(0, 1) == 0.0 && std::signbit(b(0, 1).real()));
    EXPECT_EQ(b(1, 0), tiny);
    EXPECT_TRUE(std::isnan(b(1, 1).real()) && b(1, 1).imag() == 0);
  });
}

}  // namespace
}  // namespace tegula::test
