// Lᴴ L in place, as a sum over the block rows of L.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void lauum(Graph& graph, Block<T> l) {
  for (const Range k : l.steps()) {
    const Range left{0, k.begin};
    herk(graph, 1, adjoint(l(k, left)), 1, l(left, left));
    trmm(graph, Uplo::upper, Diag::non_unit, 1, adjoint(l(k, k)), l(k, left));
    task::lauum(graph, l(k, k));
  }
}

TEGULA_INSTANTIATE(lauum)

}  // namespace tegula::algorithms
