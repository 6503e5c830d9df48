// The work on matrices in the mixed-precision solvers. src/drivers/iterative/ iterates on the vectors.
#pragma once

#include "src/algorithms/conversion.hpp"
#include "tegula/mixed.hpp"

namespace tegula::algorithms {

template <DoubleScalar T>
struct MixedProblem {
  Block<T> a;
  std::optional<Block<Index>> pivots;  ///< without them A is Hermitian, and in its lower triangle
  Block<T> b;
  Block<T> x;

  Mask stored() const { return pivots ? Mask{} : hermitian; }

  /// Copies B, and adds up each row of |A|.
  void measure(Graph& graph, Block<T> copy_of_b, Block<double> row_sums) const;
  /// Y = A V.
  void multiply(Graph& graph, Block<T> v, Block<T> y) const;
  /// As gesv or posv. X is unchanged if that fails.
  void solve_in_double(Graph& graph, Block<Index> info) const;
};

/// The factors of a copy of A in single precision. They last from one graph to the next.
template <DoubleScalar T>
class SingleFactors {
  using S = Single<T>;

 public:
  /// In block columns of this width. With `inverts_blocks`, the solves use the inverses of the diagonal
  /// blocks.
  SingleFactors(const MixedProblem<T>& problem, Index width, bool inverts_blocks);

  /// Factors A / 2^exponent. `splits_products` puts LU's updates on CUDA's tensor cores.
  void factor(Graph& graph, Block<int> exponent, bool splits_products, Block<Index> info);
  /// Overwrites B with the solution.
  void solve(Graph& graph, Block<S> b) const;

 private:
  Owned<S> inverses(Graph& graph, Uplo uplo, Diag diag) const;

  const MixedProblem<T>& problem_;
  Owned<S> factors_;
  bool inverts_blocks_;
  std::optional<Owned<S>> of_l_;  ///< the inverses of its diagonal blocks
  std::optional<Owned<S>> of_u_;
};

}  // namespace tegula::algorithms
