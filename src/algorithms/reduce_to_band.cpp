// Two-sided Householder reduction to a band. The panels' updates are too narrow to run fast, so they wait in
// L and R until a whole block of them is done; meanwhile the matrix is A - L Rᴴ. Both triangles are kept:
// each block column then gives its own rows of A U, on the GPU that owns it.
#include "src/algorithms/eigen.hpp"
#include "src/algorithms/passes.hpp"

namespace tegula::algorithms {

template <Scalar T>
void reduce_to_band(Graph& graph, const EigenTiling& tiling, Index width, Index block, Block<T> a,
                    Block<T> tau) {
  const Index n = a.rows();
  if (n <= width) return;
  const Index columns = round_up(n - width, width);
  block = std::min(block, columns);
  const Block<T> l = workspace<T>(graph, n, 2 * block);
  const Block<T> r = workspace<T>(graph, n, 2 * block);
  const Block<T> u = workspace<T>(graph, n, width);
  const Block<T> y = workspace_by_rows<T>(graph, n, width, tiling.width);
  copy(graph, {.part = Part::upper, .strict = true}, adjoint(a), a);
  Passes pass(tiling, a);

  for (const Range k : pieces({0, columns}, Cuts{0, block})) {
    for (const Range p : pieces(k, Cuts{0, width})) {
      const Range from_diagonal{p.begin, n};
      const Range below{p.end, n};
      const Range so_far{0, 2 * (p.end - k.begin)};
      task::factor_panel(graph, so_far.end - 2 * width, a(from_diagonal, p), tau(p), l(from_diagonal, so_far),
                         r(from_diagonal, so_far), u(below));
      for (const Range j : pass(below)) task::multiply_panel(graph, a(below, j), u(below), y(j));
      const Graph::Placement with_panel(graph, a(p, p));
      task::complete_panel(graph, u(below), y(below), l(below, so_far), r(below, so_far));
    }
    const Range rest{k.end, n};
    const Range waiting{0, 2 * k.size()};
    for (const Range j : pass(rest))
      task::update_trailing(graph, Part::all, j.begin - k.end, l(rest, waiting), r(j, waiting), a(rest, j));
  }
}

template <Scalar T>
Block<T> packed_band(Graph& graph, Index width, Block<T> a) {
  const Index n = a.rows();
  const Block<T> band = make_array<T>({2 * width, n}, runtime::block_columns(n)).in(graph).block;
  for (const Range j : pieces(a.all_cols(), a.across()))
    task::take_band(graph, width, a({j.begin, std::min(n, j.end + width)}, j), band(band.all_rows(), j));
  return band;
}

TEGULA_INSTANTIATE(reduce_to_band)
TEGULA_INSTANTIATE(packed_band)

}  // namespace tegula::algorithms
