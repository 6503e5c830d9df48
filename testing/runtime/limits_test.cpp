// Under a limit on memory or threads, a call gives its result or an error that names the limit.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <thread>

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

using ::testing::HasSubstr;

/// The eigenproblem of tridiag(-1, 2, -1).
template <class T>
class Differences {
 public:
  explicit Differences(Index n) : n_(n), a_(n, n), z_(n, n), w_(n) {
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) a_(i, j) = i == j ? 2 : std::abs(i - j) == 1 ? -1 : 0;
    }
  }

  void expect_solved() {
    ASSERT_TRUE(heevd(Uplo::lower, a_.view(), w_, z_.view()).ok());
    const double step = std::numbers::pi / static_cast<double>(n_ + 1);
    const double tolerance = static_cast<double>(n_) * std::numeric_limits<Real<T>>::epsilon();
    for (Index k = 0; k < n_; ++k) {
      ASSERT_NEAR(w_[k], 2 - 2 * std::cos(static_cast<double>(k + 1) * step), tolerance);
      ASSERT_LT(std::abs(T{2} * z_(0, k) - z_(1, k) - w_[k] * z_(0, k)), tolerance);
    }
  }

 private:
  Index n_;
  Matrix<T> a_;
  Matrix<T> z_;
  std::vector<Real<T>> w_;
};

struct Limit {
  bool is_on_data;
  Index mebibytes_left;

  const char* name() const { return is_on_data ? "ulimit -d" : "ulimit -v"; }

  void impose() const {
    std::ifstream sizes("/proc/self/statm");
    Index pages = 0;
    for (int field = 0; field <= (is_on_data ? 5 : 0); ++field) sizes >> pages;
    const rlimit limit{static_cast<rlim_t>(pages * getpagesize() + (mebibytes_left << 20)), RLIM_INFINITY};
    ASSERT_EQ(setrlimit(is_on_data ? RLIMIT_DATA : RLIMIT_AS, &limit), 0);
  }
};

/// OpenBLAS's own threads would map their buffers as they start, which may be after the limit is set.
Environment many_workers(Environment changes = {}) {
  changes.insert({{"TEGULA_GPUS", std::nullopt}, {"TEGULA_CPUS", "3"}, {"OPENBLAS_NUM_THREADS", "1"}});
  return cpu_only(changes);
}

class LimitedMemory : public ::testing::TestWithParam<std::tuple<bool, int>> {
 protected:
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer's allocator aborts at a limit";
#endif
  }

  static Limit limit() { return {std::get<bool>(GetParam()), std::get<int>(GetParam())}; }

  /// The BLAS alone may take 128 MiB.
  static void expect_result_or_limit(const std::function<void()>& call) {
    try {
      call();
    } catch (const OutOfMemory& error) {
      EXPECT_LT(limit().mebibytes_left, 200) << error.what();
      EXPECT_THAT(error.what(), HasSubstr(limit().name()));
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, LimitedMemory,
                         ::testing::Combine(::testing::Bool(), ::testing::Values(8, 80, 200, 600, 1200)),
                         [](const auto& test) {
                           return (std::get<bool>(test.param) ? "data_" : "address_space_") +
                                  std::to_string(std::get<int>(test.param)) + "_MiB";
                         });

TEST_P(LimitedMemory, TheFirstCallGivesItsResultOrNamesTheLimit) {
  in_fresh_process(many_workers({{"CUDA_VISIBLE_DEVICES", ""}}), [] {
    Differences<double> large(700);
    Differences<std::complex<float>> small(20);
    limit().impose();
    expect_result_or_limit([&] { large.expect_solved(); });
    expect_result_or_limit([&] { small.expect_solved(); });
    if (machine().scheduler != "none") return;
    EXPECT_THAT(machine().why_no_gpu, HasSubstr(limit().name()));
  });
}

TEST_P(LimitedMemory, RunningWorkersShareTheBuffersThatFit) {
  in_fresh_process(many_workers({{"TEGULA_GPUS", "0"}, {"TEGULA_TILE", "64"}}), [] {
    Differences<std::complex<double>> problem(300);
    start();
    limit().impose();
    expect_result_or_limit([&] { problem.expect_solved(); });
  });
}

TEST(LimitedAddressSpace, LeavesTheGpusOutIfTheirDriversDoNotFit) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's allocator aborts at a limit";
#endif
  in_fresh_process(many_workers({{"OCL_ICD_FILENAMES", ""}}), [] {
    Differences<float> problem(600);
    Limit{false, 900}.impose();
    problem.expect_solved();
    EXPECT_THAT(machine().why_no_gpu, HasSubstr("ulimit -v"));
    if (machine().clblast_version.empty()) return;
    configure({.backend = "opencl"});
    EXPECT_THAT(start, ::testing::ThrowsMessage<Error>(HasSubstr("ulimit -v")));
  });
}

/// False if the limit cannot be made to hold. It counts all threads of the user, and none of root's.
bool allow_more_threads(int count) {
  const bool is_only_process = getuid() == 0 && setuid(2'000'000 + getpid()) == 0;
  if (count > 0 && !is_only_process) return false;
  const auto own = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  const auto limit_to = [](rlim_t threads) {
    rlimit limit{};
    getrlimit(RLIMIT_NPROC, &limit);
    limit.rlim_cur = threads;
    setrlimit(RLIMIT_NPROC, &limit);
  };
  try {
    limit_to(own);
    std::thread([] {}).join();
    return false;
  } catch (const std::system_error&) {
    limit_to(own + count);
    return true;
  }
}

class LimitedThreads : public ::testing::TestWithParam<int> {};

INSTANTIATE_TEST_SUITE_P(, LimitedThreads, ::testing::Values(0, 1, 2, 3),
                         ::testing::PrintToStringParamName());

TEST_P(LimitedThreads, ACallGivesItsResultWithThoseThatItGets) {
  in_fresh_process(many_workers({{"OCL_ICD_FILENAMES", ""}, {"ASAN_OPTIONS", "detect_leaks=0"}}), [] {
    if (!allow_more_threads(GetParam()))
      GTEST_SKIP() << "needs a user of its own, and a kernel with the limit";
    Differences<double>(300).expect_solved();
    Matrix<double> array(300, 300);
    TileMatrix a(array.view());
    tegula::fill(0, 4, a);
    EXPECT_TRUE(potrf(Uplo::lower, a).get().ok());
    a.wait();
    EXPECT_EQ(array(299, 299), 2);
    EXPECT_EQ(machine().cpus, 1);
    if (GetParam() > 1) return;  // one thread starts the others
    EXPECT_THAT(machine().why_no_gpu, HasSubstr("limit on threads"));
  });
}

}  // namespace
}  // namespace tegula::test
