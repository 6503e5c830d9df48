// The tile algorithms: loops that add tasks to a graph. As with the tasks, Hermitian and factored operands
// are in their lower triangle, and Hermitian and triangular ones are on the left.
#pragma once

#include <functional>

#include "codelets/codelets.hpp"
#include "src/algorithms/workspace.hpp"

namespace tegula::algorithms {

/// The entries that hold a Hermitian matrix.
inline constexpr Mask hermitian{.part = Part::lower, .real_diagonal = true};
inline constexpr Mask below_diagonal{.part = Part::lower, .strict = true};

template <Scalar T>
void copy(Graph& graph, Mask mask, Block<T> a, Block<T> b);

template <Scalar T>
void fill(Graph& graph, Mask mask, Value<T> off_diagonal, Value<T> diagonal, Block<T> a);

/// A = alpha A. With alpha = 0 it is zero, whatever it held.
template <Scalar T>
void scale(Graph& graph, Mask mask, Value<T> alpha, Block<T> a);

/// Adds each column of A to its entry of `totals`.
template <Scalar T>
void measure_columns(Graph& graph, Measure measure, Mask mask, Block<T> a, Block<double> totals);

/// Sets `totals`, which are zero, to what a norm needs of each column, or for the infinity norm of each row.
/// With the mask `hermitian` the upper triangle mirrors the lower.
template <Scalar T>
void measure_for_norm(Graph& graph, Norm kind, Mask mask, Block<T> a, Block<double> totals);
double norm_from_totals(Norm kind, std::span<const double> totals);

/// Sets `info` to the first zero on the diagonal.
template <Scalar T>
void check_diagonal(Graph& graph, Block<T> a, Block<Index> info);

/// C = alpha A B + beta C.
template <Scalar T>
void gemm(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Value<T> beta, Block<T> c);

/// The same, for a Hermitian A.
template <Scalar T>
void hemm(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Value<T> beta, Block<T> c);

/// C = alpha A Aᴴ + beta C.
template <Scalar T>
void herk(Graph& graph, Real<T> alpha, Block<T> a, Real<T> beta, Block<T> c);

/// C = alpha A Bᴴ + conj(alpha) B Aᴴ + beta C.
template <Scalar T>
void her2k(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Real<T> beta, Block<T> c);

/// B = alpha A⁻¹ B.
template <Scalar T>
void trsm(Graph& graph, Uplo uplo, Diag diag, Value<T> alpha, Block<T> a, Block<T> b);

/// Sets `inverses`, which is one step tall, to the inverses of a triangle's diagonal blocks.
template <Scalar T>
void invert_blocks(Graph& graph, Uplo uplo, Diag diag, Block<T> a, Block<T> inverses);

/// X = op(A)⁻¹ B from those, roughly. B is overwritten.
template <Scalar T>
void solve_by_inverses(Graph& graph, Op op, Uplo uplo, Block<T> a, Block<T> inverses, Block<T> b, Block<T> x);

/// B = alpha A B.
template <Scalar T>
void trmm(Graph& graph, Uplo uplo, Diag diag, Value<T> alpha, Block<T> a, Block<T> b);

/// L = L⁻¹.
template <Scalar T>
void trtri(Graph& graph, Block<T> l);

/// L = Lᴴ L.
template <Scalar T>
void lauum(Graph& graph, Block<T> l);

/// A = L Lᴴ.
template <Scalar T>
void potrf(Graph& graph, Block<T> a, Block<Index> info);

/// B = (L Lᴴ)⁻¹ B.
template <Scalar T>
void potrs(Graph& graph, Block<T> l, Block<T> b);

/// Both. B is unchanged if the factorization fails.
template <Scalar T>
void posv(Graph& graph, Block<T> a, Block<T> b, Block<Index> info);

/// Overwrites L with (L Lᴴ)⁻¹, unless it is singular.
template <Scalar T>
void potri(Graph& graph, Block<T> l, Block<Index> info);

/// C = C − L R, for a panel L that it knows.
template <Scalar T>
using PanelProduct = std::function<void(Block<T> r, Block<T> c)>;
/// Prepares a panel for its products.
template <Scalar T>
using PanelProducts = std::function<PanelProduct<T>(Block<T> l)>;

/// Products on the tensor cores, for the panels of a single-precision matrix in block columns.
template <Scalar T>
PanelProducts<T> split_products(Graph& graph, Block<T> a);

/// A = P L U. By default the products are gemm's.
template <Scalar T>
void getrf(Graph& graph, Block<T> a, Block<Index> pivots, Block<Index> info,
           const PanelProducts<Value<T>>& products = nullptr);

/// B = op(L U)⁻¹ B, for the factors without their pivots.
template <Scalar T>
void solve_factors(Graph& graph, Op op, Block<T> lu, Block<T> b);

/// B = op(P L U)⁻¹ B.
template <Scalar T>
void getrs(Graph& graph, Op op, Block<T> lu, Block<Index> pivots, Block<T> b);

/// A copy of the caller's pivots that is safe to use. If one names no row, `info` becomes minus its number.
Block<Index> legal_pivots(Graph& graph, Block<Index> pivots, Block<Index> info);

/// getrf, and then getrs unless A is singular.
template <Scalar T>
void gesv(Graph& graph, Block<T> a, Block<Index> pivots, Block<T> b, Block<Index> info);

/// Overwrites the factors with (P L U)⁻¹, unless U is singular. `work` is as tall as they are, and one step
/// wide.
template <Scalar T>
void getri(Graph& graph, Block<T> lu, Block<Index> pivots, Block<T> work, Block<Index> info);

}  // namespace tegula::algorithms
