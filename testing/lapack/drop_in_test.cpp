// The drop-in, linked before the program's own LAPACK: what LAPACK's test programs do not try.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tegula.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <functional>
#include <limits>
#include <string>
#include <thread>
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
using testing::Pointwise;

constexpr int query = -1;
constexpr int one = 1;
constexpr int two = 2;
constexpr int three = 3;
constexpr int room = 128;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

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

TEST_F(DropIn, AQueryInSinglePrecisionGivesASizeThatIsAccepted) {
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
  std::vector<double> tau(n);
  const std::string log = log_of([&] {
    LAPACK_dpotrf("L", &n, identity.data(), &n, &info);
    LAPACK_dgetrf(&n, &n, identity.data(), &n, pivots.data(), &info);
    LAPACK_dsyev("V", "L", &n, identity.data(), &n, values.data(), work.data(), &room, &info);
    LAPACK_dgeqrf(&n, &n, identity.data(), &n, tau.data(), work.data(), &room, &info);
    LAPACK_dorgqr(&n, &n, &n, identity.data(), &n, tau.data(), work.data(), &room, &info);
  });
  EXPECT_EQ(std::ranges::count(log, '\n'), 5) << log;
  EXPECT_THAT(values, Each(1));
}

TEST_F(DropIn, NanIsNeverASuccessWithNumbers) {
  std::array<double, 4> b = a;
  const std::array<double, 4> finite = a;
  b[1] = a[1] = nan;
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

TEST_F(DropIn, GelsFailsOnlyForAnExactZeroInAMatrixThatIsNotZero) {
  const auto solve = [&](std::array<double, 6> tall) {
    std::array<double, 3> b{1, 1, 7};
    LAPACK_dgels("n", &three, &two, &one, tall.data(), &three, b.data(), &three, work.data(), &room, &info);
    return b;
  };
  EXPECT_THAT(solve({}), Each(0));
  EXPECT_EQ(info, 0);
  solve({1, 0, 0, 1, 0, 0});
  EXPECT_EQ(info, 2);
  EXPECT_DOUBLE_EQ(solve({1, 0, 0, 1, 0x1p-100, 0})[1], 0x1p100);
  EXPECT_EQ(info, 0);
  EXPECT_THAT(solve({1, 0, 0, 1, nan, 0}), Each(IsNan()));
  EXPECT_EQ(info, 0);
}

TEST_F(DropIn, GelsOfAnEmptyMatrixGivesZeros) {
  constexpr int zero = 0;
  w = {1, 1};
  LAPACK_dgels("N", &zero, &two, &one, a.data(), &one, w.data(), &two, work.data(), &room, &info);
  EXPECT_EQ(info, 0);
  EXPECT_THAT(w, Each(0));
}

TEST_F(DropIn, NanStaysInItsRightHandSide) {
  std::array<double, 2> wide{3, 4};
  // The second row is not part of B.
  std::array<double, 6> b{infinity, 0, 25, nan, nan, 0};
  LAPACK_dgels("N", &one, &two, &three, wide.data(), &one, b.data(), &two, work.data(), &room, &info);
  EXPECT_EQ(info, 0);
  EXPECT_THAT(b, Pointwise(testing::NanSensitiveDoubleNear(1e-14), {nan, nan, 3.0, 4.0, nan, nan}));
}

TEST_F(DropIn, TheSvdTellsNanFromInfinityAndOverflow) {
  std::array<double, 4> vt{};
  std::array<int, 16> integers{};
  const auto gesdd = [&](double entry) {
    a.fill(entry);
    w = {};
    LAPACK_dgesdd("o", &two, &two, a.data(), &two, w.data(), nullptr, &one, vt.data(), &two, work.data(),
                  &room, integers.data(), &info);
    return info;
  };
  complaint = "";
  EXPECT_EQ(gesdd(nan), -4);
  EXPECT_EQ(complaint, "");
  w = {};
  LAPACK_dgesvd("N", "N", &two, &two, a.data(), &two, w.data(), nullptr, &one, nullptr, &one, work.data(),
                &room, &info);
  EXPECT_EQ(info, 1);
  EXPECT_THAT(w, Each(IsNan()));
  EXPECT_EQ(gesdd(infinity), 1);
  EXPECT_THAT(w, Each(IsNan()));
  EXPECT_EQ(gesdd(std::numeric_limits<double>::max()), 0);
  EXPECT_EQ(w[0], infinity);
  EXPECT_NEAR(std::abs(a[0]), std::sqrt(0.5), 1e-15);
}

TEST_F(DropIn, GelsKeepsWhatLapackKeepsNearOverflow) {
  constexpr double most = std::numeric_limits<double>::max();
  std::array<double, 3> too_long{most, most, most};
  std::array<double, 3> b{most, most, most};
  LAPACK_dgels("N", &three, &one, &one, too_long.data(), &three, b.data(), &three, work.data(), &room, &info);
  EXPECT_EQ(info, 0);
  EXPECT_NEAR(b[0], 1, 1e-15);

  // Only one entry of X overflows.
  a = {1, 0, 0, 0x1p-600};
  std::array<double, 4> x{1, 0x1p600, 1, 1};
  LAPACK_dgels("N", &two, &two, &two, a.data(), &two, x.data(), &two, work.data(), &room, &info);
  EXPECT_EQ(info, 0);
  EXPECT_THAT(x, ElementsAre(testing::_, infinity, 1, 0x1p600));
}

TEST_F(DropIn, AnEigenvalueThatOverflowsLeavesTheOthers) {
  constexpr double large = 0.75 * std::numeric_limits<double>::max();
  a = {large, large / 2, large / 2, large};
  LAPACK_dsyev("V", "L", &two, a.data(), &two, w.data(), work.data(), &room, &info);
  EXPECT_EQ(info, 0);
  EXPECT_THAT(w, ElementsAre(DoubleNear(large / 2, 1e-15 * large), infinity));
  EXPECT_NEAR(a[3], std::sqrt(0.5), 1e-15);
}

TEST_F(DropIn, NanReachesTheVectorsToo) {
  a[1] = nan;
  std::array<double, 4> u{};
  std::array<double, 4> vt{};
  LAPACK_dgesvd("A", "S", &two, &two, a.data(), &two, w.data(), u.data(), &two, vt.data(), &two, work.data(),
                &room, &info);
  EXPECT_THAT(u, Each(IsNan()));
  EXPECT_THAT(vt, Each(IsNan()));
  LAPACK_dsyev("V", "L", &two, a.data(), &two, w.data(), work.data(), &room, &info);
  EXPECT_THAT(a, Each(IsNan()));
}

TEST_F(DropIn, TheSupportOfAVectorEndsWithItsEntries) {
  a = {2, 0, 0, 1};
  std::array<double, 4> z{};
  std::array<int, 4> supports{};
  std::array<int, room> integers{};
  int count = 0;
  LAPACK_dsyevr("V", "A", "L", &two, a.data(), &two, &nan, &nan, &one, &one, &nan, &count, w.data(), z.data(),
                &two, supports.data(), work.data(), &room, integers.data(), &room, &info);
  EXPECT_EQ(count, 2);
  EXPECT_THAT(supports, ElementsAre(2, 2, 1, 1));
}

/// The program's own LAPACK must accept the answer to a query, and the drop-in the least that it accepts.
template <class T>
void compare_workspaces(const std::function<int(T* work, int lwork)>& routine) {
  configure({.tile = 8});
  T answer{};
  ASSERT_EQ(routine(&answer, query), 0);
  std::vector<T> work(static_cast<int>(std::real(answer)));
  configure({});
  ASSERT_EQ(routine(work.data(), static_cast<int>(work.size())), 0);
  int refused = 0;
  int accepted = static_cast<int>(work.size());
  while (accepted - refused > 1) {
    const int between = (refused + accepted) / 2;
    (routine(work.data(), between) == 0 ? accepted : refused) = between;
  }
  configure({.tile = 8});
  EXPECT_EQ(routine(work.data(), accepted), 0);
  EXPECT_LT(routine(work.data(), 1), 0);
}

template <class T>
void compare_svd_workspaces(int m, int n, const char* job, auto* gesvd, auto* gesdd, auto*... rwork) {
  SCOPED_TRACE(testing::Message() << m << " x " << n << ", " << job << ", " << sizeof(T) << " bytes");
  std::vector<T> a(m * n);
  std::vector<T> u(m * m);
  std::vector<T> vt(n * n);
  std::vector<double> s(n);
  std::vector<int> integers(8 * n);
  int info = 0;
  compare_workspaces<T>([&](T* work, int lwork) {
    gesvd(job, *job == 'O' ? "N" : job, &m, &n, a.data(), &m, s.data(), u.data(), &m, vt.data(), &n, work,
          &lwork, rwork..., &info, 1, 1);
    return info;
  });
  compare_workspaces<T>([&](T* work, int lwork) {
    gesdd(job, &m, &n, a.data(), &m, s.data(), u.data(), &m, vt.data(), &n, work, &lwork, rwork...,
          integers.data(), &info, 1);
    return info;
  });
}

TEST_F(DropIn, TheWorkspacesOfTheSvdSuitTheProgramsLapackOnEachOfItsPaths) {
  std::vector<double> rwork(100000);
  for (const auto& [m, n] : {std::pair{1, 1}, {9, 9}, {9, 16}, {16, 9}, {300, 2}, {2, 300}, {140, 70}}) {
    for (const char* job : {"A", "S", "O", "N"}) {
      compare_svd_workspaces<double>(m, n, job, dgesvd_, dgesdd_);
      compare_svd_workspaces<std::complex<double>>(m, n, job, zgesvd_, zgesdd_, rwork.data());
    }
  }
}

TEST_F(DropIn, ArraysThatOverlapAreLeftToTheProgramsLapack) {
  a = {1, 0, 0, 1};
  EXPECT_THAT(log_of([&] { LAPACK_dpotrs("L", &two, &two, a.data(), &two, a.data(), &two, &info); }),
              HasSubstr("dpotrs is left to the program's own LAPACK"));
  EXPECT_EQ(info, 0);
  EXPECT_THAT(a, ElementsAre(1, 0, 0, 1));
}

/// The solution is the second unit vector.
bool solves() {
  std::array<double, 4> a{4, 2, 2, 5};
  std::array<double, 2> b{2, 5};
  int info = -1;
  LAPACK_dposv("L", &two, &one, a.data(), &two, b.data(), &two, &info);
  return info == 0 && b == std::array{0.0, 1.0};
}

TEST_F(DropIn, AThreadThatAnExitHandlerJoinsGetsRightResults) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [] {
    // It is registered before Tegula starts, so it runs after Tegula's own handler.
    static_cast<void>(std::atexit([] {
      std::thread([] {
        if (!solves()) std::_Exit(1);
      }).join();
    }));
    std::exit(solves() ? 3 : 2);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(3), "");
}

TEST_F(DropIn, TheCInterfaceTellsThatARefusedCallHasChangedNothing) {
  const tegula_matrix matrix = tegula_dmatrix(a.data(), 2, 2, 2);
  ASSERT_EQ(tegula_potrf(TEGULA_LOWER, matrix), TEGULA_SUCCESS);
  EXPECT_EQ(tegula_last_call_changed(a.data()), 1);
  ASSERT_EQ(tegula_posv(TEGULA_LOWER, matrix, matrix), TEGULA_INVALID_ARGUMENT);
  EXPECT_EQ(tegula_last_call_changed(a.data()), 0);
}

}  // namespace
}  // namespace tegula
