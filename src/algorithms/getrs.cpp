// The solve with the factors of LU.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void solve_factors(Graph& graph, Op op, Block<T> lu, Block<T> b) {
  // Transposed, U is the lower triangle and L the upper.
  const bool plain = op == Op::none;
  trsm(graph, Uplo::lower, plain ? Diag::unit : Diag::non_unit, 1, with_op(op, lu), b);
  trsm(graph, Uplo::upper, plain ? Diag::non_unit : Diag::unit, 1, with_op(op, lu), b);
}

template <Scalar T>
void getrs(Graph& graph, Op op, Block<T> lu, Block<Index> pivots, Block<T> b) {
  const auto swap_rows = [&](Direction direction) {
    for (const Range j : pieces(b.all_cols(), b.across()))
      task::laswp(graph, direction, pivots, 0, b(b.all_rows(), j));
  };
  if (op == Op::none) swap_rows(Direction::forward);
  solve_factors(graph, op, lu, b);
  if (op != Op::none) swap_rows(Direction::backward);
}

Block<Index> legal_pivots(Graph& graph, Block<Index> pivots, Block<Index> info) {
  const Block<Index> legal = workspace<Index>(graph, pivots.rows(), 1);
  task::copy_legal_pivots(graph, pivots, legal, info);
  return legal;
}

template <Scalar T>
void gesv(Graph& graph, Block<T> a, Block<Index> pivots, Block<T> b, Block<Index> info) {
  getrf(graph, a, pivots, info);
  graph.continue_only_if_zero(info.storage());
  getrs(graph, Op::none, a, pivots, b);
}

TEGULA_INSTANTIATE(gesv)
TEGULA_INSTANTIATE(solve_factors)
TEGULA_INSTANTIATE(getrs)

}  // namespace tegula::algorithms
