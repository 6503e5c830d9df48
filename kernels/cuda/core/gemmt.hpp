// The part of gemmt that cuBLAS has no fast routine for.
#pragma once

#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

/// Smaller squares would add a launch for each halving, and larger ones work without the tensor cores.
inline constexpr Index diagonal_square = 128;

/// C = C − L Wᵀ in the lower triangles of the squares along C's diagonal.
template <Scalar T>
void update_diagonal_squares(Cuda& worker, Tile<T> l, Tile<T> w, Tile<T> c);

}  // namespace tegula::kernels
