// Hermitian updates of rank k and 2k, a block column at a time.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void herk(Graph& graph, Real<T> alpha, Block<T> a, Real<T> beta, Block<T> c) {
  if (alpha == 0 || a.cols() == 0) return scale(graph, hermitian, beta, c);
  for (const Range j : c.steps()) {
    const Range below{j.end, c.rows()};
    for (const Range k : pieces(a.all_cols(), a.across())) {
      task::herk(graph, alpha, a(j, k), k.begin == 0 ? beta : 1, c(j, j));
    }
    gemm(graph, alpha, a(below), adjoint(a(j)), beta, c(below, j));
  }
}

template <Scalar T>
void her2k(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Real<T> beta, Block<T> c) {
  if (alpha == T{0} || a.cols() == 0) return scale(graph, hermitian, beta, c);
  for (const Range j : c.steps()) {
    const Range below{j.end, c.rows()};
    for (const Range k : pieces(a.all_cols(), a.across(), b.across())) {
      task::her2k(graph, alpha, a(j, k), b(j, k), k.begin == 0 ? beta : 1, c(j, j));
    }
    gemm(graph, alpha, a(below), adjoint(b(j)), beta, c(below, j));
    gemm(graph, conjugate(alpha), b(below), adjoint(a(j)), 1, c(below, j));
  }
}

TEGULA_INSTANTIATE(herk)
TEGULA_INSTANTIATE(her2k)

}  // namespace tegula::algorithms
