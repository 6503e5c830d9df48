// The reduction through a band. The first stage is all matrix products. The second chases bulges down the
// band, one sweep for each column, and does only O(n²) work. Column j of A's strict upper triangle gets the
// reflectors of sweep n - 1 - j.
#include <limits>

#include "src/algorithms/early_q.hpp"

namespace tegula::algorithms {
namespace {

/// Each sweep leaves one more row of T as it will stay. The GPU that has just done its sweeps is idle the
/// longest.
template <Scalar T>
void conquer_first_half(Graph& graph, const Reduction<T>& work, Block<T> band) {
  const Block<double> so_far = workspace<double>(graph, work.t.rows(), 2);
  task::convert(graph, {}, work.exponent, transposed(band({0, 2})), so_far);
  task::conquer_half(graph, so_far, std::numeric_limits<Real<T>>::epsilon(), 0, *work.halves);
}

}  // namespace

template <Scalar T>
void reduce_in_two_stages(Graph& graph, const Reduction<T>& work, bool keeps_reflectors) {
  constexpr Index width = kernels::band_width<T>;
  const Block<T> a = work.a;
  const Index n = a.rows();
  reduce_to_band(graph, work.tiling, width, round_up(work.tiling.band_block, width), a, work.tau);

  graph.begin_stage("chase");
  const Block<T> band = packed_band(graph, width, a);
  if (keeps_reflectors) {
    for (const Range j : reversed(pieces({1, n}, a.across()))) {
      const Graph::Placement with_reflectors(graph, a(j, j));
      const Range sweeps{n - j.end, n - j.begin};
      task::chase_bulges(graph, sweeps, band, a({0, j.end - 1}, j));
      if (work.halves && sweeps.begin < n / 2 && n / 2 <= sweeps.end) conquer_first_half(graph, work, band);
    }
  } else if (n > 1) {
    task::chase_bulges(graph, {0, n - 1}, band, a({}, {}));
  }
  task::convert(graph, {}, work.exponent, transposed(band({0, 2})), work.t);
}

template <Scalar T>
Block<double> diagonalize_beside_q(Graph& graph, const Reduction<T>& work, Block<T> z) {
  constexpr Index width = kernels::band_width<T>;
  reduce_to_band(graph, work.tiling, width, round_up(work.tiling.band_block, width), work.a, work.tau);
  const Block<T> band = packed_band(graph, width, work.a);
  const EarlyQ<T> q(graph, width, {work.a, work.tau}, z);
  q.form(work.tiling);
  for (const auto& part : q.parts()) {
    graph.begin_stage("chase");
    task::chase_bulges(graph, part.numbers, band, part.reflectors);
    q.apply(part);
  }
  graph.begin_stage("secular");
  task::convert(graph, {}, work.exponent, transposed(band({0, 2})), work.t);
  const Block<Real<T>> vectors = q.room();
  const Block<double> values = stedc(graph, work.tiling, work.t, 0, vectors);
  q.multiply_by(vectors);
  return values;
}

TEGULA_INSTANTIATE(reduce_in_two_stages)
TEGULA_INSTANTIATE(diagonalize_beside_q)

}  // namespace tegula::algorithms
