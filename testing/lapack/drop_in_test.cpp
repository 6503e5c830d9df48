// The drop-in, linked before the program's own LAPACK: what LAPACK's test programs do not try.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <string>
#include <vector>

#include "tegula/tegula.hpp"

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapack.h>

namespace {
std::string complaint;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void xerbla_(const char* routine, const int* position, std::size_t length) {
  complaint = std::string(routine, length) + std::to_string(*position);
}

namespace tegula {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

constexpr int query = -1;
constexpr int one = 1;
constexpr int two = 2;
constexpr int room = 128;

/// A tile size brings even the smallest problem to Tegula.
class DropIn : public testing::Test {
 protected:
  void SetUp() override { configure({.tile = 8, .verbose = true}); }
  void TearDown() override { configure({}); }

  /// What the call writes to standard error.
  static std::string log_of(const auto& call) {
    testing::internal::CaptureStderr();
    call();
    return testing::internal::GetCapturedStderr();
  }

  std::array<double, 4> a{2, 1, 1, 2};
  std::array<double, 2> w{};
  std::array<double, room> work{};
  int info = -1;
};

TEST_F(DropIn, S6_AQueryInSinglePrecisionGivesASizeThatIsAccepted) {
  for (int n = 2890; n < 2900; ++n) {
    float size = 0;
    int integers = 0;
    LAPACK_ssyevd("V", "L", &n, nullptr, &n, nullptr, &size, &query, &integers, &query, &info);
    ASSERT_EQ(info, 0);
    const int lwork = static_cast<int>(size);
    EXPECT_GE(lwork, 1 + 6 * n + 2 * n * n);
    // An integer workspace that is too short is the next fault to be found.
    complaint = "";
    LAPACK_ssyevd("V", "L", &n, nullptr, &n, nullptr, &size, &lwork, &integers, &one, &info);
    EXPECT_EQ(complaint, "SSYEVD10");
  }
}

TEST_F(DropIn, AWorkspaceBeyond32BitsIsWaived) {
  int integers = 0;
  constexpr int n = 50000;
  LAPACK_dsyevd("V", "L", &n, nullptr, &n, nullptr, work.data(), &query, &integers, &query, &info);
  EXPECT_EQ(info, 0);
  EXPECT_EQ(work[0], 64 * n);
  EXPECT_EQ(integers, 3 + 5 * n);
}

TEST_F(DropIn, TakesSmallLetters) {
  EXPECT_THAT(
      log_of([&] { LAPACK_dsyev("v", "l", &two, a.data(), &two, w.data(), work.data(), &room, &info); }),
      HasSubstr("dheevd 2 x 2"));
  EXPECT_THAT(w, ElementsAre(DoubleNear(1, 1e-15), DoubleNear(3, 1e-15)));
  EXPECT_NEAR(a[3], std::sqrt(0.5), 1e-15);

  const std::array<double, 4> factors{1, 0, 2, 1};
  const std::array pivots{1, 2};
  w = {1, 5};
  LAPACK_dgetrs("t", &two, &one, factors.data(), &two, pivots.data(), w.data(), &two, &info);
  EXPECT_THAT(w, ElementsAre(1, 3));
}

TEST_F(DropIn, TileKernelsDoNotComeBack) {
  constexpr int n = 40;
  std::vector<double> identity(n * n);
  for (int i = 0; i < n; ++i) identity[i + i * n] = 1;
  std::vector<int> pivots(n);
  std::vector<double> values(n);
  const std::string log = log_of([&] {
    LAPACK_dpotrf("L", &n, identity.data(), &n, &info);
    LAPACK_dgetrf(&n, &n, identity.data(), &n, pivots.data(), &info);
    LAPACK_dsyev("V", "L", &n, identity.data(), &n, values.data(), work.data(), &room, &info);
  });
  EXPECT_EQ(std::ranges::count(log, '\n'), 3) << log;
  EXPECT_THAT(values, Each(1));
}

TEST_F(DropIn, NanIsNeverASuccessWithNumbers) {
  std::array<double, 4> b = a;
  const std::array<double, 4> finite = a;
  b[1] = a[1] = std::numeric_limits<double>::quiet_NaN();
  LAPACK_dsyev("N", "L", &two, a.data(), &two, w.data(), work.data(), &room, &info);
  EXPECT_TRUE(info == 1 || info == 2) << info;
  EXPECT_THAT(w, Each(IsNan()));

  std::array<double, 2> rest{};
  w = {};
  a = b;
  LAPACK_dsytrd("L", &two, a.data(), &two, w.data(), &rest.front(), &rest.back(), work.data(), &room, &info);
  EXPECT_EQ(info, 0);
  EXPECT_THAT(w, Each(IsNan()));

  a = finite;
  LAPACK_dsygv(&one, "N", "L", &two, a.data(), &two, b.data(), &two, w.data(), work.data(), &room, &info);
  EXPECT_EQ(info, 2 + 2);
}

TEST_F(DropIn, ArraysThatOverlapAreLeftToTheProgramsLapack) {
  a = {1, 0, 0, 1};
  EXPECT_THAT(log_of([&] { LAPACK_dpotrs("L", &two, &two, a.data(), &two, a.data(), &two, &info); }),
              HasSubstr("dpotrs is left to the program's own LAPACK"));
  EXPECT_EQ(info, 0);
  EXPECT_THAT(a, ElementsAre(1, 0, 0, 1));
}

}  // namespace
}  // namespace tegula
