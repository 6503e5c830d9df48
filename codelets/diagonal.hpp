// The tasks on a diagonal: the pseudoinverse of singular values, and the product for a determinant.
#pragma once

#include <optional>

#include "kernels/entrywise/determinant.hpp"
#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::task {

/// Counts the values, which descend, that are above `cutoff` times the first.
void find_rank(runtime::Graph& graph, double cutoff, Block<double> values, Block<Index> rank);

/// Divides the first `rank` rows of C by the values times 2^exponent, and clears the others. Each column is
/// also multiplied by 2 to the exponent of its size.
template <Scalar T>
void divide_rows(runtime::Graph& graph, Block<Index> rank, Block<double> values, Block<int> exponent,
                 Block<double> sizes, Block<T> c);

/// As the kernel of this name. `total` is a kernels::LogProduct.
template <Scalar T>
void multiply_diagonal(runtime::Graph& graph, Block<T> a, std::optional<Block<Index>> pivots, Index offset,
                       Block<double> total);

/// Copies the phase of that to `sign`.
template <Scalar T>
void store_phase(runtime::Graph& graph, Block<double> total, Block<T> sign);

}  // namespace tegula::task
