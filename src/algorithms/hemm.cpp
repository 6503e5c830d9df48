// The product with a Hermitian matrix: each block below the diagonal also serves as its mirror image.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void hemm(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Value<T> beta, Block<T> c) {
  scale(graph, {}, beta, c);
  if (alpha == T{0}) return;
  for (const Range k : a.steps()) {
    const Range below{k.end, a.rows()};
    for (const Range j : pieces(c.all_cols(), c.across(), b.across())) {
      task::hemm(graph, alpha, a(k, k), b(k, j), c(k, j));
    }
    gemm(graph, alpha, a(below, k), b(k), 1, c(below));
    gemm(graph, alpha, adjoint(a(below, k)), b(below), 1, c(k));
  }
}

TEGULA_INSTANTIATE(hemm)

}  // namespace tegula::algorithms
