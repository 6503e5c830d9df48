// The singular value decomposition. A wide matrix is taken as its adjoint, and a tall one is Q R first. The
// pipeline is at the end of the file.
#include "src/algorithms/qr.hpp"
#include "src/algorithms/svd.hpp"

namespace tegula::algorithms {
namespace {

/// The left vectors of a tall matrix are Q times those of R, with the identity after them.
template <Scalar T>
void extend_left_vectors(Graph& graph, const EigenTiling& tiling, Reflectors<T> tall, Block<T> u) {
  const Index n = tall.a.cols();
  const Index thin = std::min(n, u.cols());
  graph.begin_stage("back");
  fill(graph, {}, 0, 0, u({n, u.rows()}, {0, thin}));
  fill(graph, {.shift = -n}, 0, 1, u(u.all_rows(), {thin, u.cols()}));
  apply_first_stage(graph, tiling, Uplo::lower, 0, false, tall, u);
}

}  // namespace

template <Scalar T>
Reflectors<T> room_for_copy(Graph& graph, const EigenTiling& tiling, Index m, Index n) {
  const runtime::Tiling tiles =
      tiling.is_whole ? runtime::one_tile(tiling.reflector_block) : runtime::block_columns(tiling.width);
  return {work_array<T>(m, n, tiles).in(graph).block, workspace<T>(graph, n, 1)};
}

template <Scalar T>
Block<T> reduce_to_square(Graph& graph, const EigenTiling& tiling, Reflectors<T> tall) {
  const Index n = tall.a.cols();
  const Block<T> square = workspace<T>(graph, n, n, tiling.width);
  graph.begin_stage("qr");
  geqrf(graph, tall.a, tall.tau);
  fill(graph, {}, 0, 0, square);
  copy(graph, {Part::upper}, tall.a({0, n}), square);
  return square;
}

template <Scalar T>
runtime::EigenSize size_of(const Decomposition<T>& problem) {
  const auto [a, s, u, v] = problem.upright();
  const Index m = a.rows();
  const Index n = a.cols();
  const Index for_qr = m > n ? m * (n + 2 * std::min(n, tuning::whole_reflector_block)) : 0;
  const Index for_p = problem.has_vectors() ? n * n : 0;
  const Index for_merges = problem.has_vectors() ? merge_bytes<T>(n, std::min(n, u.cols()) + v.cols()) : 0;
  const auto is_all_or_none = [&](Block<T> vectors) {
    return vectors.cols() == 0 || vectors.cols() >= problem.s.rows();
  };
  return {.n = n,
          .rows = m,
          .wants_all_vectors = problem.has_vectors() && is_all_or_none(u) && is_all_or_none(v),
          .other_bytes = (for_qr + for_p) * Index{sizeof(T)} + for_merges,
          .stages = Stages::two};
}

template <Scalar T>
void gesvd(Graph& graph, const EigenTiling& tiling, const Decomposition<T>& problem, Block<Index> info) {
  const auto [a, s, all_of_u, v] = problem.upright();
  const Index m = a.rows();
  const Index n = a.cols();
  const Block<T> u = all_of_u({0, n}, {0, std::min(n, all_of_u.cols())});
  const Block<int> exponent = workspace<int>(graph, 1, 1);
  const Block<double> values = workspace<double>(graph, n + 1, 1);
  const Reflectors<T> copy = room_for_copy<T>(graph, tiling, m, n);

  graph.begin_stage("prepare");
  find_exponent(graph, {}, problem.a, exponent, info, kernels::scaled_exponent<T>);
  graph.continue_only_if_zero(info.storage());
  convert(graph, {.scaling = -1}, exponent, a, copy.a);
  make_harmless(graph, info, copy.a);
  const Block<T> square = m > n ? reduce_to_square(graph, tiling, copy) : copy.a;
  if (tiling.forms_q_early) {
    decompose_beside_q(graph, tiling, exponent, square, values, u, v);
  } else if (n > 0) {
    const auto [q, b, p] = bidiagonalize(graph, tiling, exponent, square, problem.has_vectors());
    bdsdc(graph, tiling, exponent, b, values, u, v);
    apply_sweeps(graph, tiling, false, q.a, u);
    apply_sweeps(graph, tiling, false, p.a, v);
    apply_first_stage(graph, tiling, Uplo::lower, 0, false, q, u);
    apply_first_stage(graph, tiling, Uplo::lower, kernels::band_width<T>, false, p, v);
  }
  if (m > n && all_of_u.cols() > 0) extend_left_vectors(graph, tiling, copy, all_of_u);
  graph.begin_stage("finish");
  unscale(graph, exponent, values({0, n}), s, info);
}

TEGULA_INSTANTIATE(room_for_copy)
TEGULA_INSTANTIATE(reduce_to_square)
TEGULA_INSTANTIATE(size_of)
TEGULA_INSTANTIATE(gesvd)

}  // namespace tegula::algorithms
