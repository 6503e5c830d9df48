// The tasks that the singular value decomposition has beside those of the eigensolvers.
// kernels/spectral/eigen.hpp and kernels/panels/householder.hpp say more about their operands.
#pragma once

#include "codelets/eigen.hpp"

namespace tegula::task {

/// After factor_panel, sets R's last columns so that the matrix A - L Rᴴ has taken the panel's reflectors
/// from the left. Y holds Aᴴ U, perhaps as several terms side by side.
template <Scalar T>
void complete_side(Graph& graph, Block<T> u, Block<T> y, Block<T> l, Block<T> r);

/// It keeps the reflectors from either side unless their blocks are empty.
template <Scalar T>
void chase_to_bidiagonal(Graph& graph, Range sweeps, Block<T> band, Block<T> left, Block<T> right);

void divide_bidiagonal(Graph& graph, Block<double> b, double epsilon, Block<std::byte> tree,
                       Block<double> values);

void turn_left(Graph& graph, Index n, Block<std::byte> right, Block<std::byte> left);

}  // namespace tegula::task
