// The products with the Q of a reduction, on independent strips of columns. Where the GPUs cannot hold all of
// C, the reflectors pass through once for each slab of it.
#include "src/algorithms/broadcast.hpp"
#include "src/algorithms/eigen.hpp"
#include "src/algorithms/qr.hpp"

namespace tegula::algorithms {

template <Scalar T>
void apply_first_stage(Graph& graph, const EigenTiling& tiling, Uplo uplo, Index width, bool adjoint,
                       Reflectors<T> q, Block<T> c) {
  graph.begin_stage("back");
  if (q.a.cols() <= width) return;
  const Range first{0, q.a.cols() - width};
  const Range last{width, q.a.rows()};
  const auto [rows, columns] = uplo == Uplo::lower ? std::pair(last, first) : std::pair(first, last);
  for (const Range slab : pieces(c.all_cols(), Cuts{0, tiling.slab})) {
    const bool is_narrow = slab.size() < tuning::blocks_that_repay_forming * tiling.reflector_block;
    const Index block = ceil_div(tiling.reflector_block, is_narrow ? 2 : 1);
    apply_reflectors(graph, block, uplo, adjoint, q.a(rows, columns), q.tau, c(rows, slab));
  }
}

template <Scalar T>
void apply_sweeps(Graph& graph, const EigenTiling& tiling, bool adjoint, Block<T> a, Block<T> c) {
  graph.begin_stage("back_chase");
  const Index n = a.rows();
  const std::vector<Range> last_first = pieces({1, n}, a.across());
  for (const Range slab : pieces(c.all_cols(), Cuts{0, tiling.slab})) {
    const std::vector<Range> strips = pieces(slab, c.across());
    Broadcast<T> broadcast(graph, a({0, n}, {0, std::min(a.across().spacing, n)}), strips.size() > 1);
    for (const Range j : adjoint ? reversed(last_first) : last_first) {
      const Range touched{n + 1 - j.end, n};
      const Block<T> reflectors = broadcast(a({0, j.end - 1}, j));
      for (const Range strip : strips)
        task::apply_sweeps(graph, adjoint, touched.begin, reflectors, c(touched, strip));
    }
  }
}

template <Scalar T>
void apply_q(Graph& graph, const EigenTiling& tiling, Uplo uplo, bool adjoint, Reflectors<T> q, Block<T> c) {
  if (tiling.has_one_stage) return apply_first_stage(graph, tiling, uplo, 1, adjoint, q, c);
  if (!adjoint) apply_sweeps(graph, tiling, adjoint, q.a, c);
  apply_first_stage(graph, tiling, uplo, kernels::band_width<T>, adjoint, q, c);
  if (adjoint) apply_sweeps(graph, tiling, adjoint, q.a, c);
}

template <Scalar T>
void ungtr(Graph& graph, const EigenTiling& tiling, Uplo uplo, Reflectors<T> q) {
  const Block<T> reflectors = workspace<T>(graph, q.a.rows(), q.a.cols(), tiling.width);
  graph.begin_stage("prepare");
  copy(graph, {part_of(uplo)}, q.a, reflectors);
  fill(graph, {}, 0, 1, q.a);
  apply_q<T>(graph, tiling, uplo, false, {reflectors, q.tau}, q.a);
}

TEGULA_INSTANTIATE(apply_first_stage)
TEGULA_INSTANTIATE(apply_sweeps)
TEGULA_INSTANTIATE(apply_q)
TEGULA_INSTANTIATE(ungtr)

}  // namespace tegula::algorithms
