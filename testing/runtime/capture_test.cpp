// Calls while another thread captures a CUDA graph, in the mode that forbids the most.
#if TEGULA_WITH_CUDA

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

/// Captures two memsets, with `between` in another thread. The graph must then run.
void capture_around(unsigned stream_flags, const std::function<void(cudaStream_t)>& between) {
  const Buffer bytes(2, Memory::device);
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, stream_flags));
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check_cuda(cudaMemsetAsync(bytes.data(), 1, 1, stream));
  std::thread([&] { EXPECT_NO_THROW(between(stream)); }).join();
  ASSERT_EQ(cudaMemsetAsync(bytes.data() + 1, 2, 1, stream), cudaSuccess) << "the capture is spoilt";
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check_cuda(cudaStreamEndCapture(stream, &graph));
  check_cuda(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
  check_cuda(cudaGraphLaunch(runnable, stream));
  check_cuda(cudaStreamSynchronize(stream));
  EXPECT_THAT(bytes.read(), ::testing::ElementsAre(std::byte{1}, std::byte{2}));
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

/// It calls CUDA only through the library. The matrix is ones, with 4 on the diagonal.
template <class T>
void expect_solved(Index n, Memory memory) {
  Matrix<T> a(n, n, memory);
  std::vector<Real<T>> w(n);
  std::vector<Index> pivots(n);
  Matrix<T> corner(1, 1);
  const auto fill = [&] { tegula::fill(T{1}, T{4}, a.view()); };
  const auto last_of_first_column = [&] {
    tegula::copy(a.view().block(n - 1, 0, 1, 1), corner.view());
    return corner(0, 0);
  };
  fill();
  EXPECT_TRUE(potrf(Uplo::lower, a.view()).ok());
  EXPECT_EQ(last_of_first_column(), T{0.5});
  fill();
  EXPECT_TRUE(getrf(a.view(), pivots).ok());
  EXPECT_EQ(last_of_first_column(), T{0.25});
  fill();
  EXPECT_TRUE(heevd(Uplo::lower, a.view(), w, a.view()).ok());
  EXPECT_NEAR(w.back() / static_cast<double>(n + 3), 1,
              static_cast<double>(n) * std::numeric_limits<Real<T>>::epsilon());
}

/// Whether the captured stream is a blocking one, which puts the legacy stream out of use.
class Capture : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (visible_gpus() == 0) GTEST_SKIP() << "needs a GPU";
  }

  static unsigned flags() { return GetParam() ? cudaStreamDefault : cudaStreamNonBlocking; }
};

INSTANTIATE_TEST_SUITE_P(, Capture, ::testing::Bool(), [](const auto& test) {
  return test.param ? "blocking_stream" : "non_blocking_stream";
});

TEST_P(Capture, SurvivesTheFirstCallAndLaterOnes) {
  in_fresh_process({{"TEGULA_TILE", std::nullopt}}, [] {
    for (const Memory memory : {Memory::device, Memory::pinned, Memory::pageable}) {
      SCOPED_TRACE(name_of(memory));
      capture_around(flags(), [&](cudaStream_t) {
        expect_solved<double>(3000, memory);
        expect_solved<float>(300, memory);
        expect_solved<std::complex<double>>(300, memory);
        expect_solved<std::complex<float>>(1100, memory);
      });
    }
  });
}

TEST_P(Capture, SurvivesACallThatEvictsTiles) {
  in_fresh_process({{"TEGULA_TILE", std::nullopt}, {"TEGULA_CPUS", "0"}, {"TEGULA_GPU_MEMORY", "8"}}, [] {
    capture_around(flags(), [](cudaStream_t) { expect_solved<double>(1500, Memory::pageable); });
  });
}

TEST_P(Capture, SurvivesACallOnItsOwnStreamWhichIsRefused) {
  in_fresh_process({}, [] {
    Matrix<double> a(100, 100, Memory::device);
    capture_around(flags(), [&](cudaStream_t stream) {
      EXPECT_THAT([&] { tegula::fill(1, 4, a.view().after(stream)); },
                  ::testing::ThrowsMessage<DeviceError>(::testing::HasSubstr("captured")));
    });
  });
}

}  // namespace
}  // namespace tegula::test

#endif
