#include <gtest/gtest.h>

#include <complex>
#include <utility>

#if TEGULA_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include "tegula/tegula.hpp"
#include "testing/support/buffer.hpp"
#include "testing/support/errors.hpp"

namespace tegula::test {
namespace {

template <class T>
class OwningMatrix : public ::testing::Test {};

using Types = ::testing::Types<float, double, std::complex<float>, std::complex<double>, Index>;
TYPED_TEST_SUITE(OwningMatrix, Types, );

TYPED_TEST(OwningMatrix, HostMemoryIsColumnMajorWithoutPadding) {
  for (const Memory memory : {Memory::pageable, Memory::pinned}) {
    Matrix<TypeParam> a(3, 5, memory);
    EXPECT_EQ(a.rows(), 3);
    EXPECT_EQ(a.cols(), 5);
    EXPECT_EQ(a.view().ld(), 3);
    EXPECT_EQ(a.view().layout(), Layout::column_major);
    a(2, 4) = 7;
    EXPECT_EQ(std::as_const(a).data()[14], static_cast<TypeParam>(7));
  }
}

TEST(MatrixMemory, MayBeEmpty) {
  for (const Memory memory : memory_kinds()) {
    Matrix<double> a(0, 5, memory);
    EXPECT_EQ(a.cols(), 5);
    EXPECT_EQ(norm(Norm::one, a.view()), 0);
  }
  EXPECT_TRUE(potrf(Uplo::lower, Matrix<double>().view()).ok());
}

TEST(MatrixMemory, MovingHandsOverTheArray) {
  Matrix<double> a(3, 5);
  a(2, 4) = 7;
  const double* data = a.data();
  Matrix<double> b(std::move(a));
  Matrix<double> c(9, 9);
  c = std::move(b);
  EXPECT_EQ(c.data(), data);
  EXPECT_EQ(c.rows(), 3);
  EXPECT_EQ(c(2, 4), 7);
  EXPECT_EQ(a.data(), nullptr);  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(b.rows(), 0);        // NOLINT(bugprone-use-after-move)
}

TEST(MatrixMemory, OutlivesTheRuntime) {
  Matrix<double> a(40, 40, memory_kinds().back());
  tegula::fill(0, 3, a.view());
  shutdown();
  EXPECT_EQ(norm(Norm::one, a.view()), 3);
}

TEST(MatrixMemory, RefusesIllegalArguments) {
  EXPECT_EQ(rejected_argument([] { Matrix<double>(-1, 2); }), "rows");
  EXPECT_EQ(rejected_argument([] { Matrix<double>(2, -1); }), "cols");
  EXPECT_EQ(rejected_argument([] { Matrix<double>(2, 2, static_cast<Memory>(3)); }), "memory");
}

TEST(MatrixMemory, SizeThatOverflowsIsRefused) {
  // In 64 bits the count of bytes wraps around to 0.
  EXPECT_THROW(Matrix<double>(Index{1} << 31, Index{1} << 30), Error);
  EXPECT_THROW(Matrix<double>(Index{1} << 32, Index{1} << 32), Error);
}

TEST(MatrixMemory, TooLargeGivesTheBytesAndTheDevice) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the address sanitizer ends a program that asks for this much";
#endif
  for (const Memory memory : memory_kinds()) {
    try {
      const Matrix<double> a(Index{1} << 26, Index{1} << 26, memory);
      ADD_FAILURE() << "32 PiB of " << name_of(memory) << " memory were granted";
    } catch (const OutOfMemory& error) {
      EXPECT_EQ(error.bytes(), std::size_t{1} << 55U);
      EXPECT_EQ(error.device(), memory == Memory::device ? std::optional(gpus()[0]) : std::nullopt);
    }
  }
}

TEST(MatrixMemory, DeviceMemoryNeedsAGpu) {
  if (!gpus().empty()) GTEST_SKIP() << "needs a machine without a GPU";
  EXPECT_THROW(Matrix<double>(2, 2, Memory::device), DeviceError);
}

#if TEGULA_WITH_CUDA
cudaMemoryType type_of(const void* data) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, data));
  return attributes.type;
}

TEST(MatrixMemory, IsOfTheKindAskedFor) {
  TEGULA_REQUIRE_GPU();
  EXPECT_EQ(type_of(Matrix<double>(3, 5).data()), cudaMemoryTypeUnregistered);
  EXPECT_EQ(type_of(Matrix<double>(3, 5, Memory::pinned).data()), cudaMemoryTypeHost);
  const Matrix<Index> a(3, 5, Memory::device, gpus().back());
  EXPECT_EQ(type_of(a.data()), cudaMemoryTypeDevice);
  EXPECT_EQ(a.memory(), Memory::device);
}

TEST(MatrixMemory, PageableMemoryIsNotLeftPinned) {
  TEGULA_REQUIRE_GPU();
  Matrix<double> a(2000, 2000);
  tegula::fill(0, 4, a.view());
  EXPECT_TRUE(potrf(Uplo::lower, a.view()).ok());
  EXPECT_EQ(type_of(&a(1000, 1000)), cudaMemoryTypeUnregistered);
}

TEST(MatrixMemory, RefusesADeviceThatDoesNotExist) {
  TEGULA_REQUIRE_GPU();
  for (const int device : {-1, 999}) {
    EXPECT_EQ(rejected_argument([&] { Matrix<double>(2, 2, Memory::device, device); }), "device");
  }
}
#endif

}  // namespace
}  // namespace tegula::test
