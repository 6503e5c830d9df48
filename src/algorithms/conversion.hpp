// Work arrays, and the scaling and changes of type on the way to them.
#pragma once

#include "src/algorithms/algorithms.hpp"
#include "src/matrix/tiling.hpp"

namespace tegula::algorithms {

using kernels::Conversion;

/// An array for intermediate values, in block columns of this width, or else in one tile.
template <class T>
Block<T> workspace(Graph& graph, Index rows, Index cols, std::optional<Index> width = {}) {
  const runtime::Tiling tiling = matrix::block_columns(width.value_or(cols));
  return Block<T>(*graph.temporary({matrix::padded(rows), cols}, sizeof(T), tiling,
                                   runtime::Storage::Keep::nothing))({0, rows});
}

/// The same in block rows.
template <class T>
Block<T> workspace_by_rows(Graph& graph, Index rows, Index cols, Index height) {
  const runtime::Tiling tiling = matrix::block_rows(std::max<Index>(height, 1));
  return Block<T>(*graph.temporary({rows, cols}, sizeof(T), tiling, runtime::Storage::Keep::nothing));
}

template <Scalar From, Scalar To>
void convert(Graph& graph, Conversion how, Block<int> exponent, Block<From> a, Block<To> b);

/// The size of each column under the mask, in a workspace with tiles of this height, or else in one tile.
template <Scalar T>
Block<double> column_sizes(Graph& graph, Measure measure, Mask mask, Block<T> a,
                           std::optional<Index> height = {});

/// Sets `exponent` to that of the largest entry under the mask, less `wanted`. If one is not finite, `info`
/// is set to minus its column, unless it is set already.
template <Scalar T>
void find_exponent(Graph& graph, Mask mask, Block<T> a, Block<int> exponent, Block<Index> info,
                   int wanted = 0);

/// Divides a lower triangle by 2^exponent.
template <Scalar T>
void scale_down(Graph& graph, Block<int> exponent, Block<T> a);

/// Reverses the order of the rows and of the columns of a Hermitian matrix, given by its lower triangle. The
/// upper one is overwritten.
template <Scalar T>
void reverse_hermitian(Graph& graph, Block<T> a);

}  // namespace tegula::algorithms
