// The tasks of the QR factorization, and of the rank test of least squares. V and T are turned by the
// hermitian_turn of the matrix that they are for.
#pragma once

#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::task {

/// A = (I - V T Vᴴ) R, for a panel that is no wider than tall.
template <Scalar T>
void geqrf(runtime::Graph& graph, Block<T> a, Block<T> tau, Block<T> v, Block<T> t);

/// V and T of the reflectors that are stored under the mask.
template <Scalar T>
void larft(runtime::Graph& graph, Mask mask, Block<T> stored, Block<T> tau, Block<T> v, Block<T> t);

/// C = (I - V T Vᴴ) C. With `in_runs`, long sums are cut up, which keeps Q orthogonal.
template <Scalar T>
void larfb(runtime::Graph& graph, Block<T> v, Block<T> t, Block<T> c, bool in_runs = false);

/// Fills a vector with fixed numbers of about 1 that follow no pattern.
template <Scalar T>
void make_probe(runtime::Graph& graph, Block<T> x);

/// Sets `flag` to whether the first of two lengths is more than `bound` times the second.
void flag_ratio_above(runtime::Graph& graph, double bound, Block<double> lengths, Block<Index> flag);

/// Unless the first of two lengths is more than `tolerance` times the second, reports the place of a large
/// entry of `moduli`.
void report_dependence(runtime::Graph& graph, double tolerance, Block<double> lengths, Block<double> moduli,
                       Block<Index> info);

}  // namespace tegula::task
