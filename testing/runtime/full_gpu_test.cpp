// A GPU whose memory something else has taken.
#if TEGULA_WITH_CUDA

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

using ::testing::HasSubstr;
using namespace std::chrono_literals;

constexpr std::size_t mebibyte = 1 << 20;

/// Takes all of the current device's memory but for some.
class Filling {
 public:
  explicit Filling(std::size_t left) {
    for (std::size_t step = std::size_t{1} << 36; step >= 2 * mebibyte;) {
      std::size_t free = 0;
      std::size_t total = 0;
      check_cuda(cudaMemGetInfo(&free, &total));
      void* block = nullptr;
      if (free >= left + step && cudaMalloc(&block, step) == cudaSuccess) {
        blocks_.push_back(block);
      } else {
        step /= 2;
      }
    }
    cudaGetLastError();
  }
  Filling(const Filling&) = delete;
  Filling& operator=(const Filling&) = delete;
  ~Filling() {
    for (void* block : blocks_) cudaFree(block);
  }

 private:
  std::vector<void*> blocks_;
};

/// Ones, with 4 on the diagonal.
class OnDevice {
 public:
  explicit OnDevice(Index n)
      : n_(n), entries_(n * n, 1), buffer_(entries_.size() * sizeof(double), Memory::device) {
    for (Index i = 0; i < n; ++i) entries_[i * (n + 1)] = 4;
  }

  void expect_factored() const {
    buffer_.write(entries_.data());
    ASSERT_TRUE(potrf(Uplo::lower, MatrixView(reinterpret_cast<double*>(buffer_.data()), n_, n_)).ok());
    std::vector<double> column(n_);
    copy_bytes(column.data(), buffer_.data(), column.size() * sizeof(double), Memory::device);
    EXPECT_EQ(column.front(), 2);
    EXPECT_EQ(column.back(), 0.5);
  }

  void expect_factored_or_refused() const {
    const auto start = std::chrono::steady_clock::now();
    try {
      expect_factored();
    } catch (const OutOfMemory& error) {
      EXPECT_LT(std::chrono::steady_clock::now() - start, 3s);
      EXPECT_EQ(error.device(), 0);
      EXPECT_GT(error.bytes(), 0U);
    }
  }

 private:
  Index n_;
  std::vector<double> entries_;
  Buffer buffer_;
};

/// It does not ask the library about its GPUs.
void expect_host_problems_solved() {
  EXPECT_TRUE(solves(700));
  constexpr Index n = 600;
  Matrix<std::complex<float>> a(n, n);
  std::vector<float> w(n);
  tegula::fill(1, 4, a.view());
  ASSERT_TRUE(heevd(Uplo::lower, a.view(), w, a.view()).ok());
  EXPECT_NEAR(w.back(), n + 3, n * n * epsilon(Precision::c));
  Matrix<double> array(n, n);
  TileMatrix tiles(array.view());
  tegula::fill(0, 4, tiles);
  EXPECT_TRUE(potrf(Uplo::lower, tiles).get().ok());
  tiles.wait();
  EXPECT_EQ(array(n - 1, n - 1), 2);
}

void expect_gpu_or_reason() {
  const Machine found = machine();
  if (!found.devices.empty()) return;
  EXPECT_THAT(found.why_no_gpu, HasSubstr("out of memory on CUDA device 0"));
  EXPECT_EQ(statistics().tasks.count("cuda0"), 0U);
}

Environment defaults(Environment changes = {}) {
  changes.emplace("TEGULA_GPUS", std::nullopt);
  return cpu_only(changes);
}

class FullGpu : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (visible_gpus() != 1) GTEST_SKIP() << "needs a single GPU, which it fills";
  }

  static std::size_t left() { return GetParam() * mebibyte; }
};

INSTANTIATE_TEST_SUITE_P(, FullGpu, ::testing::Values(0, 150, 400, 600, 800),
                         ::testing::PrintToStringParamName());

TEST_P(FullGpu, TheFirstCallOnHostDataIsSolvedAndTheGpuServesOnceItIsFree) {
  in_fresh_process(defaults(), [] {
    {
      const Filling other(left());
      expect_host_problems_solved();
      expect_gpu_or_reason();
    }
    OnDevice(1000).expect_factored();
    EXPECT_EQ(machine().devices.size(), 1U);
  });
}

TEST_P(FullGpu, TheFirstCallOnDeviceDataSucceedsOrGivesTheBytes) {
  in_fresh_process(defaults(), [] {
    const OnDevice a(1000);
    {
      const Filling other(left());
      a.expect_factored_or_refused();
      expect_host_problems_solved();
    }
    a.expect_factored();
  });
}

TEST_P(FullGpu, HostDataIsSolvedWhenItFillsUpAfterTheStart) {
  in_fresh_process(defaults(), [] {
    const OnDevice a(1000);
    start();
    {
      const Filling other(left());
      expect_host_problems_solved();
      a.expect_factored_or_refused();
    }
    a.expect_factored();
    reset_statistics();
    EXPECT_TRUE(solves(2000));
    EXPECT_GT(statistics().tasks["cuda0"], 0);
  });
}

// The child then has no room even for a context.
TEST_P(FullGpu, HostDataIsSolvedWhenAnotherProcessHasFilledIt) {
  const auto await = [](const std::string& file) {
    for (int nap = 0; nap < 6000 && !std::filesystem::exists(file); ++nap) std::this_thread::sleep_for(10ms);
  };
  as_child([&] {
    const std::string meeting = std::getenv("MEETING");
    expect_host_problems_solved();
    expect_gpu_or_reason();
    EXPECT_NE(Matrix<double>(10, 10, Memory::pinned).view().data(), nullptr);
    EXPECT_THROW(Matrix<double>(20000, 20000, Memory::device), OutOfMemory);
    std::ofstream(meeting + "solved") << "yes";
    await(meeting + "freed");
    OnDevice(1000).expect_factored();
  });
  const TemporaryFolder meeting;
  std::optional<Filling> other(std::in_place, left());
  Child child(defaults({{"MEETING", meeting / ""}}));
  await(meeting / "solved");
  other.reset();
  std::ofstream(meeting / "freed") << "yes";
  child.finish();
}

TEST(ResetGpu, HostDataIsStillSolvedAndDeviceDataIsRefusedWithTheCause) {
  in_fresh_process(defaults({{"ASAN_OPTIONS", "detect_leaks=0:protect_shadow_gap=0"}}), [] {
    if (visible_gpus() == 0) GTEST_SKIP() << "needs a GPU";
    OnDevice(1000).expect_factored();
    shutdown();
    check_cuda(cudaDeviceReset());
    OnDevice(1000).expect_factored();
    check_cuda(cudaDeviceReset());
    expect_host_problems_solved();
    EXPECT_THAT([] { OnDevice(1000).expect_factored(); },
                ::testing::ThrowsMessage<Error>(HasSubstr("cudaDeviceReset")));
    shutdown();
  });
}

}  // namespace
}  // namespace tegula::test

#endif
