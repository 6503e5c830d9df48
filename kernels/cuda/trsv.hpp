#pragma once

#include "kernels/primitives.hpp"

namespace tegula::kernels {

/// x = A⁻¹ x for one column, by cuBLAS. A is conjugated only if it is transposed, and x is not.
template <Scalar T>
void blas_trsv(Cuda& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> x);

}  // namespace tegula::kernels
