// The inverse and the determinant of a triangle.
#pragma once

#include "codelets/diagonal.hpp"
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

/// L = L⁻¹, unless it is singular.
template <Scalar T>
void checked_trtri(Graph& graph, Diag diag, Block<T> l, Block<Index> info);

/// The pivots of LU, and the place for the sign.
template <Scalar T>
struct Signs {
  Block<Index> pivots;
  Block<T> sign;
};

/// Sets `total`, a kernels::LogProduct, to the determinant of A's triangle, times that of the pivots if any.
template <Scalar T>
void log_determinant(Graph& graph, Block<T> a, std::optional<Signs<T>> signs, Block<double> total);

}  // namespace tegula::algorithms
