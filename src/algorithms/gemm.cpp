// The matrix product.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void gemm(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Value<T> beta, Block<T> c) {
  if (alpha == T{0} || a.cols() == 0) return scale(graph, {}, beta, c);
  const auto add_terms = [&](Range terms) {
    for (const Range j : pieces(c.all_cols(), c.across(), b.across())) {
      for (const Range i : pieces(c.all_rows(), c.down(), a.down())) {
        for (const Range k : pieces(terms, a.across(), b.down()))
          task::gemm(graph, alpha, a(i, k), b(k, j), k.begin == 0 ? beta : T{1}, c(i, j));
      }
    }
  };
  if (!graph.rules().deals_patches) return add_terms(a.all_cols());
  // The GPUs pass tiles on in the order of the tasks, so all patches take a term before any takes the next.
  for (const Range k : pieces(a.all_cols(), a.across(), b.down())) add_terms(k);
}

TEGULA_INSTANTIATE(gemm)

}  // namespace tegula::algorithms
