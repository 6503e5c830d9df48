// Scaling by powers of two, and changes of type.
#pragma once

#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

using kernels::Conversion;

template <Scalar From, Scalar To>
void convert(Graph& graph, Conversion how, Block<int> exponent, Block<From> a, Block<To> b);

/// The same without scaling.
template <Scalar From, Scalar To>
void convert(Graph& graph, Block<From> a, Block<To> b) {
  convert(graph, {}, host_array<int>({1, 1}).in(graph).block, a, b);
}

/// The size of each column under the mask, in a workspace with tiles of this height, or else in one tile.
template <Scalar T>
Block<double> column_sizes(Graph& graph, Measure measure, Mask mask, Block<T> a,
                           std::optional<Index> height = {});

/// Sets `exponent` to that of the largest entry under the mask, less `wanted`. If one is not finite, `info`
/// is set to minus its column, unless it is set already.
template <Scalar T>
void find_exponent(Graph& graph, Mask mask, Block<T> a, Block<int> exponent, Block<Index> info,
                   int wanted = 0);

/// Only that report.
template <Scalar T>
void check_finite(Graph& graph, Block<T> a, Block<Index> info) {
  find_exponent(graph, {}, a, workspace<int>(graph, 1, 1), info);
}

/// For the scaled copy of a matrix in which find_exponent may have met NaN. Tasks that run past the condition
/// must not sort such entries, so they get zeros.
template <Scalar T>
void make_harmless(Graph& graph, Block<Index> info, Block<T> a) {
  if (!graph.rules().runs_ahead) return;
  for (const Range j : pieces(a.all_cols(), a.across())) task::clear_if_set(graph, info, a(a.all_rows(), j));
}

/// Multiplies a vector by 2^exponent on its way to `result`, and reports an overflow.
template <std::floating_point R>
void unscale(Graph& graph, Block<int> exponent, Block<double> scaled, Block<R> result, Block<Index> info,
             bool reversed = false) {
  convert(graph, {.reversed = reversed, .scaling = 1}, exponent, scaled, result);
  check_finite(graph, transposed(result), info);
}

/// Divides a lower triangle by 2^exponent.
template <Scalar T>
void scale_down(Graph& graph, Block<int> exponent, Block<T> a);

/// Reverses the order of the rows and of the columns of a Hermitian matrix, given by its lower triangle. The
/// upper one is overwritten.
template <Scalar T>
void reverse_hermitian(Graph& graph, Block<T> a);

}  // namespace tegula::algorithms
