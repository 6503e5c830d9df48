// The inverse from the factors of LU: invert U, solve X L = U⁻¹ from the last column to the first, and
// undo the pivoting in the columns.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void getri(Graph& graph, Block<T> lu, Block<Index> pivots, Block<T> work, Block<Index> info) {
  const Index n = lu.rows();
  const Range all{0, n};
  check_diagonal(graph, lu, info);
  graph.continue_only_if_zero(info.storage());
  trtri(graph, transposed(lu));
  for (const Range j : reversed(lu.steps())) {
    const Range rest{j.begin, n};
    const Range later{j.end, n};
    const Block<T> l = work(all, {0, j.size()});
    copy(graph, below_diagonal, lu(rest, j), l(rest));
    fill(graph, below_diagonal, 0, 0, lu(rest, j));
    gemm(graph, -1, lu(all, later), l(later), 1, lu(all, j));
    trsm(graph, Uplo::upper, Diag::unit, 1, transposed(l(j)), transposed(lu(all, j)));
  }
  for (const Range i : pieces(all, lu.down()))
    task::laswp(graph, Direction::backward, pivots, 0, transposed(lu(i)));
}

TEGULA_INSTANTIATE(getri)

}  // namespace tegula::algorithms
