// The matrix product.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void gemm(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Value<T> beta, Block<T> c) {
  if (alpha == T{0} || a.cols() == 0) return scale(graph, {}, beta, c);
  for (const Range j : pieces(c.all_cols(), c.across(), b.across())) {
    for (const Range i : pieces(c.all_rows(), c.down(), a.down())) {
      for (const Range k : pieces(a.all_cols(), a.across(), b.down())) {
        task::gemm(graph, alpha, a(i, k), b(k, j), k.begin == 0 ? beta : T{1}, c(i, j));
      }
    }
  }
}

TEGULA_INSTANTIATE(gemm)

}  // namespace tegula::algorithms
