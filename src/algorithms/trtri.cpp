// The inverse of a triangle: forward substitution in L X = I, with X taking the place of L.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void trtri(Graph& graph, Block<T> l) {
  for (const Range k : l.steps()) {
    const Range left{0, k.begin};
    const Range below{k.end, l.rows()};
    trsm(graph, Uplo::lower, Diag::non_unit, 1, l(k, k), l(k, left));
    gemm(graph, -1, l(below, k), l(k, left), 1, l(below, left));
    task::trtri(graph, l(k, k));
    trmm(graph, Uplo::upper, Diag::non_unit, -1, transposed(l(k, k)), transposed(l(below, k)));
  }
}

TEGULA_INSTANTIATE(trtri)

}  // namespace tegula::algorithms
