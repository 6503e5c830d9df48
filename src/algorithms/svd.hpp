// The singular value decomposition and its steps. They work on a scaled square copy of the matrix, in block
// columns, and share the eigensolver's tiles and most of its kernels.
#pragma once

#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {

/// A = U diag(s) Vᴴ. U and V may have no columns.
template <Scalar T>
struct Decomposition {
  Block<T> a;
  Block<Real<T>> s;
  Block<T> u;
  Block<T> v;

  bool has_vectors() const { return u.cols() > 0 || v.cols() > 0; }
  /// The same problem, with an A that is not wide.
  Decomposition upright() const { return a.rows() >= a.cols() ? *this : Decomposition{adjoint(a), s, v, u}; }
};

template <Scalar T>
void gesvd(Graph& graph, const EigenTiling& tiling, const Decomposition<T>& problem, Block<Index> info);

/// What its tiles are chosen by.
template <Scalar T>
runtime::EigenSize size_of(const Decomposition<T>& problem);

/// Room for A's scaled copy. In one tile, a tall one has the step of its QR.
template <Scalar T>
Reflectors<T> room_for_copy(Graph& graph, const EigenTiling& tiling, Index m, Index n);

/// Factors a tall matrix, and returns its R as a full square.
template <Scalar T>
Block<T> reduce_to_square(Graph& graph, const EigenTiling& tiling, Reflectors<T> tall);

/// A = Q B Pᴴ. The first stage's reflectors are in the lower triangles: Q's below the diagonal, and P's below
/// the band. Those of the sweeps are in the strict upper triangles.
template <Scalar T>
struct Bidiagonal {
  Reflectors<T> q;
  Block<double> b;  ///< the diagonal, and the superdiagonal
  Reflectors<T> p;
};

/// In two stages, with Q in the place of `square`.
template <Scalar T>
Bidiagonal<T> bidiagonalize(Graph& graph, const EigenTiling& tiling, Block<int> exponent, Block<T> square,
                            bool keeps_reflectors);

/// Reduces the matrix in `q.a` to an upper band, whose adjoint goes to `band` as chase_to_bidiagonal takes
/// it. If `p.a` is only one panel wide, P is not kept.
template <Scalar T>
void reduce_to_upper_band(Graph& graph, const EigenTiling& tiling, Reflectors<T> q, Reflectors<T> p,
                          Block<T> band);

/// B's singular values, and the vectors of the largest, by divide and conquer. `values` has one entry to
/// spare.
template <Scalar T>
void bdsdc(Graph& graph, const EigenTiling& tiling, Block<int> exponent, Block<double> b,
           Block<double> values, Block<T> u, Block<T> v);

/// Both of those and the vectors' way back, with Q and P formed early. U and V are square or have no columns.
template <Scalar T>
void decompose_beside_q(Graph& graph, const EigenTiling& tiling, Block<int> exponent, Block<T> square,
                        Block<double> values, Block<T> u, Block<T> v);

}  // namespace tegula::algorithms
