// The tile algorithms of the singular value decomposition. They work on a square copy of the matrix, scaled
// as kernels/panels/householder.hpp says, in block columns.
#pragma once

#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {

/// The reflectors of one side of A = Q B Pᴴ. Those of the first stage are in the lower triangle of `a`: Q's
/// below the diagonal, and P's below the band. Those of the sweeps are in the strict upper triangle.
template <Scalar T>
struct Reflectors {
  Block<T> a;
  Block<T> tau;
};

/// Reduces the matrix in `q.a` to an upper band, whose adjoint goes to `band` as chase_to_bidiagonal takes
/// it. If `p.a` is only one panel wide, P is not kept.
template <Scalar T>
void reduce_to_upper_band(Graph& graph, const EigenTiling& tiling, Reflectors<T> q, Reflectors<T> p,
                          Block<T> band);

/// Takes the band on to B. The reflectors of the sweeps go to `q` and `p`, unless these are empty.
template <Scalar T>
void band_to_bidiagonal(Graph& graph, Block<int> exponent, Block<T> band, Block<T> q, Block<T> p,
                        Block<double> b);

/// B's singular values, and the vectors of the largest, by divide and conquer. `values` has one entry to
/// spare.
template <std::floating_point R>
void bdsdc(Graph& graph, const EigenTiling& tiling, Block<double> b, Block<double> values, Block<R> u,
           Block<R> v);

}  // namespace tegula::algorithms
