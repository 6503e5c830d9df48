// The tasks of the eigensolvers, in a file for each stage. kernels/spectral/eigen.hpp and
// kernels/panels/householder.hpp say more about their operands.
#pragma once

#include "codelets/codelets.hpp"
#include "kernels/panels/householder.hpp"
#include "kernels/spectral/eigen.hpp"

namespace tegula::task {

using kernels::Conversion;

// conversion.cpp. `exponent` is that of the power of two by which the matrix was divided.

template <Scalar From, Scalar To>
void convert(Graph& graph, Conversion how, Block<int> exponent, Block<From> a, Block<To> b);

/// The same, in place.
template <Scalar T>
void rescale(Graph& graph, Conversion how, Block<int> exponent, Block<T> a);

void find_exponent(Graph& graph, Block<double> sizes, Block<int> exponent, Block<Index> info, int wanted = 0);

void add_exponents(Graph& graph, kernels::ExponentSum sum, Block<int> other, Block<int> exponent);

template <std::floating_point R>
void clamp(Graph& graph, R lowest, R highest, Block<R> values);

template <Scalar T>
void reverse_rows(Graph& graph, Block<T> a);

template <Scalar T>
void swap_mirrored(Graph& graph, Block<T> a, Block<T> b);

template <Scalar T>
void take_band(Graph& graph, Index width, Block<T> a, Block<T> band);

template <Scalar T>
void normalize_phases(Graph& graph, Block<T> z);

// reduction.cpp. The matrix is A - L Rᴴ: each panel's update A -= V Wᴴ + W Vᴴ waits as the columns V W of L
// and W V of R.

/// Updates a panel by the `earlier` columns of L and R, and factors as many of its last rows as U has. V goes
/// to L's next columns, and U = V T.
template <Scalar T>
void factor_panel(Graph& graph, Index earlier, Block<T> a, Block<T> tau, Block<T> l, Block<T> r, Block<T> u);

/// Y = Aᴴ U for some columns of A, and so some rows of A U.
template <Scalar T>
void multiply_panel(Graph& graph, Block<T> a, Block<T> u, Block<T> y);

/// Completes the panel's columns of L and R, from Y = A U.
template <Scalar T>
void complete_panel(Graph& graph, Block<T> u, Block<T> y, Block<T> l, Block<T> r);

/// Does the work of tau.rows() panels of one column, and of the products between them.
template <Scalar T>
void latrd(Graph& graph, Block<T> a, Block<T> tau, Block<T> l, Block<T> r);

/// Reduces all that remains of a lower triangle.
template <Scalar T>
void hetd2(Graph& graph, Block<T> a, Block<T> tau);

/// A -= L Rᴴ for some columns of a Hermitian matrix, whose diagonal begins at row `diagonal`.
template <Scalar T>
void update_trailing(Graph& graph, Part part, Index diagonal, Block<T> l, Block<T> r, Block<T> a);

// sweeps.cpp

/// It keeps the reflectors unless their block is empty.
template <Scalar T>
void chase_bulges(Graph& graph, Range sweeps, Block<T> band, Block<T> reflectors);

template <Scalar T>
void apply_sweeps(Graph& graph, bool adjoint, Index origin, Block<T> reflectors, Block<T> z);

// tridiagonal.cpp

void bisect(Graph& graph, Block<double> t, double epsilon, Index first, Block<double> values);

void count_eigenvalues(Graph& graph, Block<double> t, Block<int> exponent, double lower, double upper,
                       Block<Index> counts);

void divide_and_conquer(Graph& graph, Block<double> t, double epsilon, Block<std::byte> tree,
                        Block<double> values);

template <std::floating_point R>
void form_leaves(Graph& graph, Block<std::byte> tree, int level, Block<R> vectors);

template <std::floating_point R>
void merge_vectors(Graph& graph, Block<std::byte> tree, kernels::Merge merge, Block<R> child,
                   Block<R> vectors);

// hegst.cpp

/// A = L⁻¹ A L⁻ᴴ, or else Lᴴ A L.
template <Scalar T>
void hegst(Graph& graph, bool inverts, Block<T> l, Block<T> a);

}  // namespace tegula::task
