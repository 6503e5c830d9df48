// A call comes after the work on the caller's CUDA stream.
#if TEGULA_WITH_CUDA

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <chrono>
#include <thread>
#include <tuple>

#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

constexpr Index order = 100;

/// The kind of memory, and whether the caller names a stream of its own.
class CallersStream : public ::testing::TestWithParam<std::tuple<Memory, bool>> {
 protected:
  void SetUp() override {
    TEGULA_REQUIRE_GPU();
    check_cuda(cudaSetDevice(gpus()[0]));
    if (std::get<bool>(GetParam())) check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    // Loading a kernel waits for the whole device, which would hide a missing dependency.
    for (const std::optional<Index> size : tiles) {
      const ScopedTile tile(size);
      ASSERT_TRUE(solves(order, 1, std::get<Memory>(GetParam())));
    }
  }
  void TearDown() override {
    if (stream != nullptr) cudaStreamDestroy(stream);
  }

  static PlacedMatrix operand(const Dense& values, Memory memory = std::get<Memory>(GetParam())) {
    return {Precision::d, values, {memory, gpus()[0]}};
  }

  MatrixView<double> ordered(PlacedMatrix& a) const {
    return stream == nullptr ? a.view<double>() : a.view<double>().after(stream);
  }

  void delay_stream() const {
    const auto nap = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(60)); };
    check_cuda(cudaLaunchHostFunc(stream, nap, nullptr));
  }

  /// One side must be device memory: CUDA makes a copy within the host wait for the stream.
  void queue_copy(PlacedMatrix& to, const PlacedMatrix& from) const {
    const MatrixView<const double> source = from.view<double>();
    const std::size_t bytes = static_cast<std::size_t>(source.rows() * source.cols()) * sizeof(double);
    check_cuda(cudaMemcpyAsync(to.view<double>().data(), source.data(), bytes, cudaMemcpyDefault, stream));
  }

  const std::vector<std::optional<Index>> tiles = {std::nullopt, 32};
  cudaStream_t stream = nullptr;
  Random random{Precision::d, 4};
  Dense a_values = random.positive_definite(order);
  Dense b_values = random.matrix(order, 1);
};

INSTANTIATE_TEST_SUITE_P(, CallersStream,
                         ::testing::Combine(::testing::Values(Memory::pinned, Memory::device),
                                            ::testing::Bool()),
                         [](const auto& test) {
                           return std::string(name_of(std::get<Memory>(test.param))) +
                                  (std::get<bool>(test.param) ? "_own_stream" : "_default_stream");
                         });

TEST_P(CallersStream, CallWaitsForItsInputAndLaterWorkSeesTheResult) {
  for (const std::optional<Index> size : tiles) {
    const ScopedTile tile(size);
    const PlacedMatrix a_source = operand(a_values, Memory::device);
    const PlacedMatrix b_source = operand(b_values, Memory::device);
    PlacedMatrix a = operand(Dense(order, order, not_a_number));
    PlacedMatrix b = operand(Dense(order, 1, not_a_number));
    PlacedMatrix seen = operand(Dense(order, 1, not_a_number), Memory::device);
    check_cuda(cudaDeviceSynchronize());

    delay_stream();
    queue_copy(a, a_source);
    queue_copy(b, b_source);
    EXPECT_EQ(posv(Uplo::lower, ordered(a), ordered(b)).info(), 0);
    queue_copy(seen, b);
    check_cuda(cudaStreamSynchronize(stream));
    EXPECT_LT(solve_ratio(Precision::d, a_values, seen.read(), b_values), threshold);
  }
}

TEST_P(CallersStream, CallDoesNotOverwriteWhatTheStreamStillReads) {
  PlacedMatrix a = operand(a_values);
  PlacedMatrix seen = operand(Dense(order, order), Memory::device);
  tegula::fill(0, 1, seen.view<double>());
  check_cuda(cudaDeviceSynchronize());

  delay_stream();
  queue_copy(seen, a);
  tegula::fill(0, 1, ordered(a));
  check_cuda(cudaStreamSynchronize(stream));
  EXPECT_EQ(norm_of(seen.read() - a_values), 0);
  EXPECT_EQ(norm_of(a.read() - Dense::identity(order)), 0);
}

TEST_P(CallersStream, TileMatrixWaitsEachTimeItTakesTheArray) {
  PlacedMatrix a_array = operand(Dense(order, order, not_a_number));
  TileMatrix a(ordered(a_array), 32);
  for (int round = 0; round < 2; ++round) {
    a_values = random.positive_definite(order);
    const PlacedMatrix source = operand(a_values, Memory::device);
    check_cuda(cudaDeviceSynchronize());

    delay_stream();
    queue_copy(a_array, source);
    EXPECT_EQ(potrf(Uplo::lower, a).get().info(), 0);
    a.wait();
    EXPECT_LT(cholesky_ratio(Precision::d, Uplo::lower, a_values, only(Part::lower, a_array.read())),
              threshold);
  }
}

}  // namespace
}  // namespace tegula::test

#endif
