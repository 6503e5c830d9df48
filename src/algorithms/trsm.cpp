// Forward substitution for a lower triangle, and back substitution for an upper.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void trsm(Graph& graph, Uplo uplo, Diag diag, Value<T> alpha, Block<T> a, Block<T> b) {
  scale(graph, {}, alpha, b);
  if (alpha == T{0}) return;
  const bool lower = uplo == Uplo::lower;
  for (const Range k : lower ? a.steps() : reversed(a.steps())) {
    const Range unsolved = lower ? Range{k.end, a.rows()} : Range{0, k.begin};
    for (const Range j : pieces(b.all_cols(), b.across())) task::trsm(graph, uplo, diag, a(k, k), b(k, j));
    gemm(graph, -1, a(unsolved, k), b(k), 1, b(unsolved));
  }
}

TEGULA_INSTANTIATE(trsm)

}  // namespace tegula::algorithms
