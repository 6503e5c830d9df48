#include <gtest/gtest.h>

#include <limits>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

using Conversion = Numerics;
INSTANTIATE_TEST_SUITE_P(, Conversion, ::testing::Values(Precision::d, Precision::z),
                         ::testing::PrintToStringParamName());

constexpr double largest_single = std::numeric_limits<float>::max();

Precision single_of(Precision precision) { return is_real(precision) ? Precision::s : Precision::c; }

struct RoundTrip {
  Status status;
  Dense single;
  Dense back;
};

RoundTrip round_trip(Trial& trial, const Dense& a) {
  const PlacedMatrix from = trial.operand(a);
  PlacedMatrix single(single_of(trial.precision()), Dense(a.rows(), a.cols()), trial.placement());
  PlacedMatrix back = trial.operand(Dense(a.rows(), a.cols()));
  const auto convert = [&]<DoubleScalar T>(T) {
    if (trial.cycle({true, false})) {
      const Status status = lag2s(from.view<T>(), single.view<Single<T>>());
      lag2d(single.view<Single<T>>(), back.view<T>());
      return status;
    }
    TileMatrix middle = single.tiles<Single<T>>();
    TileMatrix last = back.tiles<T>();
    const TileMatrix first = from.tiles<T>();
    Pending<Status> status = lag2s(first, middle);
    lag2d(middle, last);
    return status.get();
  };
  const Status status = is_real(trial.precision()) ? convert(0.0) : convert(Complex());
  EXPECT_TRUE(from.unchanged());
  return {status, single.read(), back.read()};
}

TEST_P(Conversion, RoundsToNearestAndBackAtEdgeSizes) {
  sweep(edge_sizes(), [](Trial& trial) {
    const Dense a = trial.pick({1.0, 1e-42, 1e38}) * trial.matrix(trial.size().m, trial.size().n);
    const RoundTrip result = round_trip(trial, a);
    EXPECT_TRUE(result.status.ok());
    EXPECT_TRUE(result.single.entries() == rounded(single_of(trial.precision()), a).entries());
    EXPECT_TRUE(result.back.entries() == result.single.entries());
  });
}

TEST_P(Conversion, NamesTheFirstColumnThatOverflows) {
  sweep(repeated(6, {{20, 8}, {45}}), [](Trial& trial) {
    const Complex direction = is_real(trial.precision()) ? Complex(-1) : Complex(0, 1);
    Dense a = trial.matrix(trial.size().n, 17);
    a(3, 2) = largest_single * (is_real(trial.precision()) ? Complex(1) : Complex(1, -1));
    EXPECT_TRUE(round_trip(trial, a).status.ok());
    a(19, 9) = a(0, 16) = direction * trial.pick({1.001 * largest_single, 1e300, not_a_number});
    const RoundTrip result = round_trip(trial, a);
    EXPECT_EQ(result.status.outcome(), Outcome::not_finite);
    EXPECT_EQ(result.status.info(), 10);
    EXPECT_EQ(result.back(3, 2), a(3, 2));
  });
}

TEST(ConversionOnDevice, ToSingleThroughPinnedLuAndBack) {
  TEGULA_REQUIRE_GPU();
  constexpr Index n = 1024;
  const Placement on_device{Memory::device, gpus()[0]};
  const Dense a = Random(Precision::d, 1).matrix(n, n);
  PlacedMatrix full(Precision::d, a, on_device);
  Matrix<float> single(n, n, Memory::device);
  Matrix<float> pinned(n, n, Memory::pinned);
  std::vector<Index> pivots(n);
  ASSERT_TRUE(lag2s(full.view<double>(), single.view()).ok());
  tegula::copy(single.view(), pinned.view());
  ASSERT_TRUE(getrf(pinned.view(), pivots).ok());
  tegula::copy(pinned.view(), single.view());
  lag2d(single.view(), full.view<double>());
  EXPECT_LT(lu_ratio(Precision::s, a, {full.read(), pivots}), threshold);
}

}  // namespace
}  // namespace tegula::test
