// Every kind of task; each has a file of its own beside this one. Hermitian and factored operands are in
// their lower triangle, and triangular ones are on the left: the other cases are these on turned blocks.
#pragma once

#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula {

using runtime::Graph;

namespace task {

/// C = alpha A B + beta C.
template <Scalar T>
void gemm(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Value<T> beta, Block<T> c);

/// Writes the pieces of a single-precision A, transposed, for split_gemm.
template <Scalar T>
void split(Graph& graph, Block<T> a, Block<T> pieces);

/// C = C − A B on the tensor cores, from the pieces of A.
template <Scalar T>
void split_gemm(Graph& graph, Block<T> pieces, Block<T> b, Block<T> c);

/// C = alpha A B + C, for a Hermitian A.
template <Scalar T>
void hemm(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Block<T> c);

/// C = alpha A Aᴴ + beta C.
template <Scalar T>
void herk(Graph& graph, Real<T> alpha, Block<T> a, Real<T> beta, Block<T> c);

/// C = alpha A Bᴴ + conj(alpha) B Aᴴ + beta C.
template <Scalar T>
void her2k(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Real<T> beta, Block<T> c);

/// B = A⁻¹ B.
template <Scalar T>
void trsm(Graph& graph, Uplo uplo, Diag diag, Block<T> a, Block<T> b);

/// B = alpha A B.
template <Scalar T>
void trmm(Graph& graph, Uplo uplo, Diag diag, Value<T> alpha, Block<T> a, Block<T> b);

/// L = L⁻¹.
template <Scalar T>
void trtri(Graph& graph, Block<T> l);

/// L = Lᴴ L.
template <Scalar T>
void lauum(Graph& graph, Block<T> l);

// `origin` is the index in the whole matrix of the block's first row. `info` keeps the first failure.

/// A = L Lᴴ.
template <Scalar T>
void potrf(Graph& graph, Block<T> a, Index origin, Block<Index> info);

/// A = P L U, for a panel that is no wider than tall.
template <Scalar T>
void getrf(Graph& graph, Block<T> a, Block<Index> pivots, Index origin, Block<Index> info);

/// Swaps the rows of A as the pivots say.
template <Scalar T>
void laswp(Graph& graph, Direction direction, Block<Index> pivots, Index origin, Block<T> a);

/// Reports the first zero on the diagonal.
template <Scalar T>
void check_diagonal(Graph& graph, Block<T> a, Index origin, Block<Index> info);

template <Scalar T>
void copy(Graph& graph, Mask mask, Block<T> a, Block<T> b);

/// The rest of the workspace is dropped.
template <Scalar T>
void copy_anew(Graph& graph, Block<T> a, Block<T> workspace);

template <Scalar T>
void scale(Graph& graph, Mask mask, Value<T> alpha, Block<T> a);

template <Scalar T>
void fill(Graph& graph, Mask mask, Value<T> off_diagonal, Value<T> diagonal, Block<T> a);

/// Adds each column of A to its entry of `totals`.
template <Scalar T>
void measure_columns(Graph& graph, Measure measure, Mask mask, Block<T> a, Block<double> totals);

}  // namespace task
}  // namespace tegula
