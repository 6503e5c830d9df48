// Two-sided Householder reduction to a band; a width of 1 gives the tridiagonal form of LAPACK's hetrd. The
// panels' updates are too narrow to run fast, so they wait in L and R until a whole block of them is done.
// Both triangles are kept: each block column then gives its own rows of A U, on the GPU that owns it.
#include "src/algorithms/eigen.hpp"
#include "src/algorithms/passes.hpp"

namespace tegula::algorithms {

template <Scalar T>
void reduce_to_band(Graph& graph, const EigenTiling& tiling, Index width, Block<T> a, Block<T> tau) {
  const Index n = a.rows();
  const Index b = width;
  task::fill(graph, {}, T{0}, T{0}, tau);
  if (n <= b) return;
  const bool is_fused = b == 1 && tiling.is_whole;  // one kernel then does a block's panels, on one triangle
  if (is_fused && n <= tiling.unblocked) return task::hetd2(graph, a, tau({0, n - 1}));
  const Index columns = is_fused ? n - tiling.unblocked : round_up(n - b, b);
  const Index block = std::min(columns, b == 1 ? tiling.one_stage_block : round_up(tiling.band_block, b));
  const Block<T> l = workspace<T>(graph, n, 2 * block);
  const Block<T> r = workspace<T>(graph, n, 2 * block);
  const Block<T> u = workspace<T>(graph, n, b);
  const Block<T> y = workspace_by_rows<T>(graph, n, b, tiling.width);
  if (!is_fused) copy(graph, {.part = Part::upper, .strict = true}, adjoint(a), a);
  Passes pass(tiling, a);

  for (const Range k : pieces({0, columns}, Cuts{0, block})) {
    const Range all{k.begin, n};
    const Range waiting{0, 2 * k.size()};
    if (is_fused) task::latrd(graph, a(all, all), tau(k), l(all, waiting), r(all, waiting));
    for (const Range p : pieces(is_fused ? Range{} : k, Cuts{0, b})) {
      const Range from_diagonal{p.begin, n};
      const Range below{p.end, n};
      const Range so_far{0, 2 * (p.end - k.begin)};
      task::factor_panel(graph, so_far.end - 2 * b, a(from_diagonal, p), tau(p), l(from_diagonal, so_far),
                         r(from_diagonal, so_far), u(below));
      for (const Range j : pass(below)) task::multiply_panel(graph, a(below, j), u(below), y(j));
      const Graph::Placement with_panel(graph, a(p, p));
      task::complete_panel(graph, u(below), y(below), l(below, so_far), r(below, so_far));
    }
    const Range rest{k.end, n};
    for (const Range j : pass(rest)) {
      task::update_trailing(graph, is_fused ? Part::lower : Part::all, j.begin - k.end, l(rest, waiting),
                            r(j, waiting), a(rest, j));
    }
  }
  if (is_fused) task::hetd2(graph, a({columns, n}, {columns, n}), tau({columns, n - 1}));
}

TEGULA_INSTANTIATE(reduce_to_band)

}  // namespace tegula::algorithms
