// The product with a Q, in wide blocks of reflectors, on independent strips of columns.
#include "src/algorithms/reflector_blocks.hpp"

namespace tegula::algorithms {

template <Scalar T>
void apply_reflectors(Graph& graph, Index block, Uplo uplo, bool adjoint, Block<T> a, Block<T> tau,
                      Block<T> c) {
  if (a.cols() == 0 || c.cols() == 0) return;
  ReflectorBlocks<T> blocks(graph, tuning::apply_q_depth, c);

  // The upper triangle's Q = … H₁ H₀ is the adjoint of H₀ᴴ H₁ᴴ ….
  const bool is_lower = uplo == Uplo::lower;
  if (!is_lower) adjoint = !adjoint;
  const std::vector<Range> ascending = pieces(a.all_cols(), Cuts{0, block});
  for (const Range k : adjoint ? ascending : reversed(ascending)) {
    const Range rows = is_lower ? Range{k.begin, a.rows()} : Range{0, k.end};
    const auto [v, t] = blocks.next(rows.size(), k.size());
    {
      const Graph::Placement with_reflectors(graph, a(k, k));
      const Mask stored{.part = part_of(uplo), .strict = true, .shift = is_lower ? 0 : -k.begin};
      task::larft(graph, stored, a(rows, k), tau(k).turned({.conjugated = !is_lower}), v, t);
    }
    for (const Range strip : pieces(c.all_cols(), c.across(), Cuts{0, tuning::widest_strip})) {
      task::larfb(graph, v, adjoint ? tegula::adjoint(t) : t, c(rows, strip), true);
    }
  }
}

template <Scalar T>
void unmqr(Graph& graph, bool adjoint, Block<T> a, Block<T> tau, Block<T> c) {
  for (const Range slab : c.slabs(Part::all)) {
    const Index block = runtime::reflector_block(a.step(), slab.size(), graph.rules().has_gpus);
    apply_reflectors(graph, block, Uplo::lower, adjoint, a, tau, c(c.all_rows(), slab));
  }
}

TEGULA_INSTANTIATE(apply_reflectors)
TEGULA_INSTANTIATE(unmqr)

}  // namespace tegula::algorithms
