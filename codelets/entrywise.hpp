// The tasks that set, move or measure the entries of a block.
#pragma once

#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::task {

/// B = A under the mask.
template <Scalar T>
void copy(runtime::Graph& graph, Mask mask, Block<T> a, Block<T> b);

/// Copies A into part of a workspace, whose other entries then matter no more.
template <Scalar T>
void copy_anew(runtime::Graph& graph, Block<T> a, Block<T> workspace);

/// B = A, unless `info` is set.
template <Scalar T>
void copy_unless_set(runtime::Graph& graph, Block<Index> info, Block<T> a, Block<T> b);

/// A = 0, if `info` is set.
template <Scalar T>
void clear_if_set(runtime::Graph& graph, Block<Index> info, Block<T> a);

/// As the kernel of this name.
void copy_legal_pivots(runtime::Graph& graph, Block<Index> given, Block<Index> legal, Block<Index> info);

/// A = alpha A under the mask.
template <Scalar T>
void scale(runtime::Graph& graph, Mask mask, Value<T> alpha, Block<T> a);

/// Sets the entries under the mask.
template <Scalar T>
void fill(runtime::Graph& graph, Mask mask, Value<T> off_diagonal, Value<T> diagonal, Block<T> a);

/// Adds each column of A to its entry of `totals`.
template <Scalar T>
void measure_columns(runtime::Graph& graph, Measure measure, Mask mask, Block<T> a, Block<double> totals);

/// Turns A upside down.
template <Scalar T>
void reverse_rows(runtime::Graph& graph, Block<T> a);

/// A and B trade their entries, and the last column of each becomes the first of the other.
template <Scalar T>
void swap_mirrored(runtime::Graph& graph, Block<T> a, Block<T> b);

/// Copies the diagonal of A and `width` subdiagonals into the rows of `band`.
template <Scalar T>
void take_band(runtime::Graph& graph, Index width, Block<T> a, Block<T> band);

/// Makes the largest entry of each column real and positive.
template <Scalar T>
void normalize_phases(runtime::Graph& graph, Block<T> z);

}  // namespace tegula::task
