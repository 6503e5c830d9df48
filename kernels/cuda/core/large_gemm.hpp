// Large products in double precision. For many shapes cuBLAS picks a kernel with small tiles, which is as
// fast in a burst, but moves more data. A GPU at its power limit then slows down, so here the largest tiles
// are asked for.
#pragma once

#include <cublasLt.h>

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "kernels/core/blas.hpp"

namespace tegula::kernels {

template <Scalar T>
bool is_aligned(Tile<T> x) {
  return (reinterpret_cast<std::uintptr_t>(x.data) | x.ld * sizeof(T)) % product_alignment == 0;
}

class Cuda;

class LargeGemm {
 public:
  /// As blas_gemm. False if it leaves the product to cuBLAS's own choice.
  template <Scalar T>
  bool run(Cuda& worker, const T& alpha, Tile<T> a, Tile<T> b, const T& beta, Tile<T> c);

 private:
  using Kind = std::tuple<cudaDataType, cublasOperation_t, cublasOperation_t>;
  std::map<Kind, std::optional<cublasLtMatmulAlgo_t>> kernels_;
};

}  // namespace tegula::kernels
