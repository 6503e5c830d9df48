// Symmetric and Hermitian indefinite systems. Unlike other algorithms, these get A as the caller has it: the
// factors of an upper triangle are not those of a lower one, turned.
#pragma once

#include "codelets/indefinite.hpp"
#include "src/algorithms/algorithms.hpp"
#include "src/runtime/plan/indefinite_schedule.hpp"

namespace tegula::algorithms {

using task::Form;
using task::Interchanges;

/// The columns of a matrix of order n in blocks, in working order. Blocks are aligned with the array.
inline std::vector<Range> working_blocks(Form form, Index n, Index width) {
  return pieces({0, n}, Cuts{form.is_backward() ? round_up(n, width) - n : 0, width});
}

/// A = L D Lᴴ, or L D Lᵀ.
template <Scalar T>
void sytrf(Graph& graph, Form form, runtime::IndefinitePlan plan, Block<T> a, Block<Index> pivots,
           Block<Index> info);

/// As task::unpack_pivots.
Interchanges unpack_pivots(Graph& graph, Form form, Block<Index> pivots, Block<Index> info);

/// Sets the two columns of `d` to D's diagonal and subdiagonal, in working order.
template <Scalar T>
void unpack_d(Graph& graph, Form form, Block<T> factors, Interchanges pivots, Block<T> d);

/// B = A⁻¹ B.
template <Scalar T>
void sytrs(Graph& graph, Form form, Block<T> factors, Interchanges pivots, Block<T> b);

}  // namespace tegula::algorithms
