// LU with partial pivoting, right-looking within each slab of columns, as Cholesky's factorization is.
#include "src/algorithms/broadcast.hpp"

namespace tegula::algorithms {

template <Scalar T>
void getrf(Graph& graph, Block<T> a, Block<Index> pivots, Block<Index> info,
           const PanelProducts<Value<T>>& products) {
  const Index m = a.rows();
  const Range diagonal{0, std::min(m, a.cols())};
  Broadcast<T> broadcast(graph, a({0, m}, {0, std::min(a.step(), diagonal.end)}));
  for (const Range slab : a.slabs(Part::all)) {
    for (const Range k : a.steps({0, std::min(slab.end, diagonal.end)})) {
      const Range rest{k.begin, m};
      const Range below{k.end, m};
      Block<T> l = a(products ? k : rest, k);
      PanelProduct<T> subtract = [&](Block<T> u, Block<T> c) {
        gemm(graph, -1, l({k.size(), l.rows()}), u, 1, c);
      };
      const auto update = [&](Range j) {
        task::laswp(graph, Direction::forward, pivots(k), k.begin, a(rest, j));
        task::trsm(graph, Uplo::lower, Diag::unit, l({0, k.size()}), a(k, j));
        subtract(a(k, j), a(below, j));
      };
      const Range next_panel{std::max(k.end, slab.begin),
                             std::clamp(k.begin + 2 * a.step(), slab.begin, slab.end)};
      {
        const Graph::Urgency critical_path(graph, true);
        if (k.begin >= slab.begin) {
          task::getrf(graph, a(rest, k), pivots(k), k.begin, info);
          graph.send_home_early();
        }
        if (k.end < slab.end) l = broadcast(l);
        if (products) subtract = products(a(below, k));
        for (const Range j : a.steps(next_panel)) update(j);
      }
      for (const Range j : pieces({next_panel.end, slab.end}, a.across())) update(j);
    }
  }
  // Each column of L takes all later swaps in one pass.
  for (const Range k : a.steps(diagonal)) {
    task::laswp(graph, Direction::forward, pivots({k.end, diagonal.end}), k.end, a({k.end, m}, k));
  }
}

TEGULA_INSTANTIATE(getrf)

}  // namespace tegula::algorithms
