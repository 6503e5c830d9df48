// Least squares with a matrix of any rank.
#pragma once

#include "src/algorithms/svd.hpp"

namespace tegula::algorithms {

/// `b` has as many rows as A's longer side: first B, and then X.
template <Scalar T>
struct Fit {
  Block<T> a;
  Block<T> b;
  std::optional<Block<Real<T>>> s = {};
};

/// Singular values up to `cutoff` times the largest count as zero. `b` is unchanged if `info` is set, to
/// minus a column that is not finite.
template <Scalar T>
void gelsd(Graph& graph, const EigenTiling& tiling, const Fit<T>& fit, double cutoff, Block<Index> rank,
           Block<Index> info);

/// What its tiles are chosen by.
template <Scalar T>
runtime::EigenSize size_of_fit(const Fit<T>& fit);

}  // namespace tegula::algorithms
