// Householder's QR, right-looking within each slab of columns, as Cholesky's factorization is.
#include "src/algorithms/reflector_blocks.hpp"

namespace tegula::algorithms {

template <Scalar T>
void geqrf(Graph& graph, Block<T> a, Block<T> tau) {
  const Index count = std::min(a.rows(), a.cols());
  ReflectorBlocks<T> blocks(graph, graph.rules().gpus > 1 ? 4 : 3, a);
  for (const Range slab : a.slabs(Part::all)) {
    for (const Range k : a.steps({0, std::min(slab.end, count)})) {
      const Range rest{k.begin, a.rows()};
      const auto [v, t] = blocks.next(rest.size(), k.size());
      const Range next_panel{std::max(k.end, slab.begin),
                             std::clamp(k.begin + 2 * a.step(), slab.begin, slab.end)};
      {
        const Graph::Urgency critical_path(graph, true);
        if (k.begin >= slab.begin) {
          task::geqrf(graph, a(rest, k), tau(k), v, t);
        } else {
          const Graph::Placement with_reflectors(graph, a(k, k));
          task::larft(graph, below_diagonal, a(rest, k), tau(k), v, t);
        }
        for (const Range j : a.steps(next_panel)) task::larfb(graph, v, adjoint(t), a(rest, j));
      }
      for (const Range j : pieces({next_panel.end, slab.end}, a.across()))
        task::larfb(graph, v, adjoint(t), a(rest, j));
    }
  }
}

TEGULA_INSTANTIATE(geqrf)

}  // namespace tegula::algorithms
