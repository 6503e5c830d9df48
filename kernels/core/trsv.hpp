// The triangular solve for a few columns, where a GPU would spend its time between trsm's many small kernels.
#pragma once

#include "kernels/core/blas.hpp"

namespace tegula::kernels {

/// Each column reads the triangle for itself, so more are better served by matrix products.
inline constexpr Index trsv_most_columns = 4;
/// For the counters by which CUDA's thread blocks follow each other.
inline constexpr Index trsv_scratch_bytes = scratch_bytes<int>(1 + trsv_most_columns, 1);

/// B = A⁻¹ B. Both may be turned.
template <Scalar T>
void trsv(Cuda& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b);
template <Scalar T, class Worker>
void trsv(Worker& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  trsm(worker, uplo, diag, a, b);
}

}  // namespace tegula::kernels
