// The tasks of Cholesky and LU. Hermitian matrices and L are in their lower triangle. `origin` is the index
// in the whole matrix of the block's first row, and `info` keeps the first failure.
#pragma once

#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::task {

/// A = L Lᴴ.
template <Scalar T>
void potrf(runtime::Graph& graph, Block<T> a, Index origin, Block<Index> info);

/// L = L⁻¹.
template <Scalar T>
void trtri(runtime::Graph& graph, Block<T> l);

/// L = Lᴴ L.
template <Scalar T>
void lauum(runtime::Graph& graph, Block<T> l);

/// A = L⁻¹ A L⁻ᴴ if it `inverts`, and otherwise Lᴴ A L.
template <Scalar T>
void hegst(runtime::Graph& graph, bool inverts, Block<T> l, Block<T> a);

/// A = P L U, for a panel that is no wider than tall.
template <Scalar T>
void getrf(runtime::Graph& graph, Block<T> a, Block<Index> pivots, Index origin, Block<Index> info);

/// Swaps the rows of A as the pivots say.
template <Scalar T>
void laswp(runtime::Graph& graph, Direction direction, Block<Index> pivots, Index origin, Block<T> a);

/// Reports the first zero on the diagonal.
template <Scalar T>
void check_diagonal(runtime::Graph& graph, Block<T> a, Index origin, Block<Index> info);

}  // namespace tegula::task
