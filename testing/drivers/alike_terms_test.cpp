// With a matrix of ones, the terms of every sum are alike, and their rounding errors add up instead of
// cancelling.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "tegula/tegula.hpp"

namespace tegula::test {
namespace {

/// ‖VᵀV − I‖₁ / (n ε)
template <class R>
double loss_of_orthogonality(MatrixView<R> v, Memory memory) {
  const Index n = v.cols();
  Matrix<double> wide(n, n, memory);
  if constexpr (std::same_as<R, float>) {
    lag2d(v, wide.view());
  } else {
    tegula::copy(v, wide.view());
  }
  // In short runs, or this product would have the very errors that it is to measure.
  constexpr Index run = 256;
  Matrix<double> gram(n, n, memory);
  tegula::fill(0.0, -1.0, gram.view());
  for (Index top = 0; top < n; top += run)
    herk(Uplo::lower, Op::adjoint, 1, wide.view().block(top, 0, std::min(run, n - top), n), 1, gram.view());
  return hermitian_norm(Norm::one, Uplo::lower, gram.view()) / static_cast<double>(n) /
         (std::numeric_limits<R>::epsilon() / 2);
}

template <class R>
void expect_orthogonal_vectors(Index n, Memory memory) {
  Matrix<R> a(n, n, memory);
  Matrix<R> u(n, n, memory);
  Matrix<R> vh(n, n, memory);
  tegula::fill(R{1}, R{1}, a.view());
  std::vector<R> values(n);
  ASSERT_TRUE(heevd(Uplo::lower, a.view(), std::span(values), u.view()).ok());
  EXPECT_LT(loss_of_orthogonality(u.view(), memory), 10) << "eigenvectors of order " << n;
  ASSERT_TRUE(gesvd(a.view(), std::span(values), u.view(), vh.view()).ok());
  EXPECT_LT(loss_of_orthogonality(u.view(), memory), 10) << "left singular vectors of order " << n;
  EXPECT_LT(loss_of_orthogonality(vh.view().transposed(), memory), 10)
      << "right singular vectors of order " << n;
}

TEST(MatrixOfOnes, HasOrthogonalVectors) {
  expect_orthogonal_vectors<double>(900, Memory::pageable);
  expect_orthogonal_vectors<float>(900, Memory::pageable);
}

TEST(MatrixOfOnes, HasOrthogonalVectorsAtAnySize) {
  const std::vector<Device> gpus = machine().cuda_devices();
  if (gpus.empty() || gpus.front().free_bytes < Index{30} << 30)
    GTEST_SKIP() << "It needs a GPU with 30 GiB free.";
  for (const Index n : {2000, 9000, 16001}) {
    expect_orthogonal_vectors<double>(n, Memory::device);
    expect_orthogonal_vectors<float>(n, Memory::device);
  }
}

}  // namespace
}  // namespace tegula::test
