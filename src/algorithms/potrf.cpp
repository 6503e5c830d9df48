// Cholesky's factorization, and the solve with its factor. It is right-looking within a slab of columns,
// which is the whole matrix unless that is larger than the GPUs. A later slab first takes all earlier panels'
// updates.
#include "src/algorithms/broadcast.hpp"

namespace tegula::algorithms {

template <Scalar T>
void potrf(Graph& graph, Block<T> a, Block<Index> info) {
  const Index n = a.rows();
  const bool has_block_columns = a.step() < n && a.down().after(0) >= n;
  Broadcast<T> broadcast(graph, a({0, n}, {0, std::min(a.step(), n)}), has_block_columns);
  for (const Range slab : a.slabs(Part::lower)) {
    for (const Range k : a.steps({0, slab.end})) {
      Block<T> panel = a({k.end, n}, k);
      const auto l = [&](Range i) { return panel({i.begin - k.end, i.end - k.end}); };
      if (k.begin >= slab.begin) {
        const Graph::Urgency critical_path(graph, true);
        task::potrf(graph, a(k, k), k.begin, info);
        for (const Range i : pieces({k.end, n}, a.down()))
          task::trsm(graph, Uplo::lower, Diag::non_unit, a(k, k), adjoint(l(i)));
        panel = broadcast(panel);
      }
      for (const Range j : a.steps({std::max(k.end, slab.begin), slab.end})) {
        const Graph::Urgency next_panel(graph, j.begin == k.end);
        task::herk(graph, -1, l(j), 1, a(j, j));
        for (const Range i : pieces({j.end, n}, a.down()))
          task::gemm(graph, -1, l(i), adjoint(l(j)), 1, a(i, j));
      }
    }
  }
}

template <Scalar T>
void potrs(Graph& graph, Block<T> l, Block<T> b) {
  trsm(graph, Uplo::lower, Diag::non_unit, 1, l, b);
  trsm(graph, Uplo::upper, Diag::non_unit, 1, adjoint(l), b);
}

TEGULA_INSTANTIATE(potrf)
TEGULA_INSTANTIATE(potrs)

}  // namespace tegula::algorithms
