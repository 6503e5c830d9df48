// The tasks that chase bulges out of a band, and apply the chase's reflectors. kernels/spectral/sweeps.hpp
// says how both are stored.
#pragma once

#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::task {

/// Runs some sweeps on a Hermitian band. It keeps the reflectors unless their block is empty.
template <Scalar T>
void chase_bulges(runtime::Graph& graph, Range sweeps, Block<T> band, Block<T> reflectors);

/// The same for a triangular band, with reflectors from either side.
template <Scalar T>
void chase_to_bidiagonal(runtime::Graph& graph, Range sweeps, Block<T> band, Block<T> left, Block<T> right);

/// Z = Q Z or Qᴴ Z, for the Q of some sweeps. Z begins at row `origin`.
template <Scalar T>
void apply_sweeps(runtime::Graph& graph, bool adjoint, Index origin, Block<T> reflectors, Block<T> z);

}  // namespace tegula::task
