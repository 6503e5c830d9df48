#include "kernels/cuda/core/large_gemm.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cuda/worker.hpp"

namespace tegula::kernels {
namespace {

constexpr const char* doing = "running gemm";

struct Product {
  template <Scalar T>
  Product(cudaDataType type, Tile<T> left, Tile<T> right, Tile<T> result) {
    check(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_64F, type), doing);
    for (const auto& [which, value] :
         {std::pair{CUBLASLT_MATMUL_DESC_TRANSA, operation_of(left.orientation)},
          std::pair{CUBLASLT_MATMUL_DESC_TRANSB, operation_of(right.orientation)}})
      check(cublasLtMatmulDescSetAttribute(&operation, which, &value, sizeof(value)), doing);
    for (const auto& [layout, array] : {std::pair{&a, left.stored()}, {&b, right.stored()}, {&c, result}})
      check(cublasLtMatrixLayoutInit(layout, type, array.rows, array.cols, array.ld), doing);
  }

  cublasLtMatmulDescOpaque_t operation{};
  cublasLtMatrixLayoutOpaque_t a{};
  cublasLtMatrixLayoutOpaque_t b{};
  cublasLtMatrixLayoutOpaque_t c{};
};

/// The first of cuBLAS's suggestions that it can also run with these tiles.
std::optional<cublasLtMatmulAlgo_t> find_kernel(cublasLtHandle_t library, Product product,
                                                std::uint32_t tile) {
  cublasLtMatmulPreferenceOpaque_t wishes{};
  check(cublasLtMatmulPreferenceInit(&wishes), doing);
  const auto wish = [&](cublasLtMatmulPreferenceAttributes_t which, auto value) {
    check(cublasLtMatmulPreferenceSetAttribute(&wishes, which, &value, sizeof(value)), doing);
  };
  for (const auto operand :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
    wish(operand, product_alignment);
  wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_NONE});
  // Three real products for a complex one would lose digits of a small imaginary part.
  wish(CUBLASLT_MATMUL_PREF_IMPL_MASK, std::uint64_t{~CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN});

  std::array<cublasLtMatmulHeuristicResult_t, 8> offers{};
  int count = 0;
  cublasLtMatmulAlgoGetHeuristic(library, &product.operation, &product.a, &product.b, &product.c, &product.c,
                                 &wishes, offers.size(), offers.data(), &count);
  for (int i = 0; i < count; ++i) {
    cublasLtMatmulAlgo_t& kernel = offers[i].algo;
    check(cublasLtMatmulAlgoConfigSetAttribute(&kernel, CUBLASLT_ALGO_CONFIG_TILE_ID, &tile, sizeof(tile)),
          doing);
    cublasLtMatmulHeuristicResult_t verdict{};
    if (cublasLtMatmulAlgoCheck(library, &product.operation, &product.a, &product.b, &product.c, &product.c,
                                &kernel, &verdict) == CUBLAS_STATUS_SUCCESS &&
        verdict.workspaceSize == 0)
      return kernel;
  }
  return {};
}

}  // namespace

template <Scalar T>
bool LargeGemm::run(Cuda& worker, const T& alpha, Tile<T> a, Tile<T> b, const T& beta, Tile<T> c) {
  constexpr Index side = is_complex<T> ? 64 : 128;
  const bool is_large = std::min(c.rows, c.cols) >= 4 * side && a.cols >= 4 * side &&
                        c.rows / side * (c.cols / side) >= 4 * multiprocessors(worker);
  if (!is_large || !is_aligned(a) || !is_aligned(b) || !is_aligned(c)) return false;

  auto* const library = reinterpret_cast<cublasLtHandle_t>(worker.blas());
  const cudaDataType type = is_complex<T> ? CUDA_C_64F : CUDA_R_64F;
  const auto [known, is_new] =
      kernels_.try_emplace({type, operation_of(a.orientation), operation_of(b.orientation)});
  if (is_new) {  // for a size of its own, so that the bits do not depend on earlier calls
    const auto typical = [](Tile<T> x) { return Tile<T>{nullptr, 8192, 8192, 8192, x.orientation}; };
    known->second = find_kernel(library, {type, typical(a), typical(b), typical(c)},
                                is_complex<T> ? CUBLASLT_MATMUL_TILE_64x64 : CUBLASLT_MATMUL_TILE_128x128);
  }
  if (!known->second) return false;
  Product product(type, a, b, c);
  const cublasStatus_t status =
      cublasLtMatmul(library, &product.operation, &alpha, a.data, &product.a, b.data, &product.b, &beta,
                     c.data, &product.c, c.data, &product.c, &*known->second, nullptr, 0, worker.stream());
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
  check(status, doing);
  return true;
}

template bool LargeGemm::run(Cuda&, const double&, Tile<double>, Tile<double>, const double&, Tile<double>);
template bool LargeGemm::run(Cuda&, const std::complex<double>&, Tile<std::complex<double>>,
                             Tile<std::complex<double>>, const std::complex<double>&,
                             Tile<std::complex<double>>);

}  // namespace tegula::kernels
