// The tasks that solve a real tridiagonal T or bidiagonal B. Each is an n × 2 block, of the diagonal and the
// off-diagonal. `epsilon` is that of the caller's precision.
#pragma once

#include "kernels/spectral/merge.hpp"
#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::task {

/// Sets `values` to T's eigenvalues from number `first` on.
void bisect(runtime::Graph& graph, Block<double> t, double epsilon, Index first, Block<double> values);

/// Counts the eigenvalues of 2^exponent T that are at most `lower`, and those that are at most `upper`.
void count_eigenvalues(runtime::Graph& graph, Block<double> t, Block<int> exponent, double lower,
                       double upper, Block<Index> counts);

/// Finds T's eigenvalues, and the tree from which its eigenvectors follow.
void divide_and_conquer(runtime::Graph& graph, Block<double> t, double epsilon, Block<std::byte> tree,
                        Block<double> values);

/// The same in parts. The first half comes first, and needs only its own rows of T and the next.
void conquer_half(runtime::Graph& graph, Block<double> t, double epsilon, int half, Block<std::byte> halves);
void conquer_root(runtime::Graph& graph, Block<double> t, double epsilon, Block<std::byte> halves,
                  Block<std::byte> tree, Block<double> values);
Index halves_bytes(Index n);

/// Finds B's singular values, and the tree of its right vectors. Both have the order n + 1.
void divide_bidiagonal(runtime::Graph& graph, Block<double> b, double epsilon, Block<std::byte> tree,
                       Block<double> values);

/// The tree of the left vectors, from that of the right ones. `n` is their order.
void turn_left(runtime::Graph& graph, Index n, Block<std::byte> right, Block<std::byte> left);

/// The eigenvectors of all nodes of a level.
template <std::floating_point R>
void form_leaves(runtime::Graph& graph, Block<std::byte> tree, int level, Block<R> vectors);

/// Some of a node's eigenvectors, from a child's.
template <std::floating_point R>
void merge_vectors(runtime::Graph& graph, Block<std::byte> tree, kernels::Merge merge, Block<R> child,
                   Block<R> vectors);

}  // namespace tegula::task
