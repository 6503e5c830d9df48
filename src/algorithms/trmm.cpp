// The product with a triangle, in place: each block row goes into the others before it is overwritten.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void trmm(Graph& graph, Uplo uplo, Diag diag, Value<T> alpha, Block<T> a, Block<T> b) {
  if (alpha == T{0}) return scale(graph, {}, 0, b);
  const bool lower = uplo == Uplo::lower;
  for (const Range k : lower ? reversed(a.steps()) : a.steps()) {
    const Range others = lower ? Range{k.end, a.rows()} : Range{0, k.begin};
    gemm(graph, alpha, a(others, k), b(k), 1, b(others));
    for (const Range j : pieces(b.all_cols(), b.across()))
      task::trmm(graph, uplo, diag, alpha, a(k, k), b(k, j));
  }
}

TEGULA_INSTANTIATE(trmm)

}  // namespace tegula::algorithms
