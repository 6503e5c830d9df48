// The tile algorithms of the eigensolvers. They work on a copy of the matrix, scaled as
// kernels/panels/householder.hpp says, in block columns.
#pragma once

#include "src/algorithms/conversion.hpp"

namespace tegula::algorithms {

using matrix::EigenTiling;

/// Reduces a Hermitian matrix, given by its lower triangle, to a lower band of this width. The reflectors are
/// left below the band, and the upper triangle is overwritten. `tau` has n entries.
template <Scalar T>
void reduce_to_band(Graph& graph, const EigenTiling& tiling, Index width, Block<T> a, Block<T> tau);

/// Takes the band from `a` to `t`, as kernels/spectral/eigen.hpp describes it, through bulge chasing if it is
/// wider than 1. With `keeps_reflectors` those of the sweeps go to A's strict upper triangle.
template <Scalar T>
void band_to_tridiagonal(Graph& graph, Index width, bool keeps_reflectors, Block<int> exponent, Block<T> a,
                         Block<double> t);

/// C = Q C or Qᴴ C, for the Q of the sweeps in A's strict upper triangle.
template <Scalar T>
void apply_sweeps(Graph& graph, bool adjoint, Block<T> a, Block<T> c);

/// T's eigenvalues from number `first` on, by bisection.
void stebz(Graph& graph, Block<double> t, double epsilon, Index first, Block<double> values);

/// All of T's eigenvalues, and its eigenvectors from number `first` on, by divide and conquer.
template <std::floating_point R>
void stedc(Graph& graph, const EigenTiling& tiling, Block<double> t, Block<double> values, Index first,
           Block<R> vectors);

/// A = L⁻¹ A L⁻ᴴ, or else Lᴴ A L.
template <Scalar T>
void hegst(Graph& graph, bool inverts, Block<T> l, Block<T> a);

}  // namespace tegula::algorithms
