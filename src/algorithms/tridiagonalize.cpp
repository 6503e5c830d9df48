// The reduction to tridiagonal form: the scaling before either method, and the results in LAPACK's form.
#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {
namespace {

template <Scalar T>
void give_tridiagonal(Graph& graph, const Reduction<T>& work, Block<Real<T>> d, Block<Real<T>> e,
                      Block<Index> info, bool reversed = false) {
  unscale(graph, work.exponent, work.t(d.all_rows(), {0, 1}), d, info, reversed);
  unscale(graph, work.exponent, work.t(e.all_rows(), {1, 2}), e, info, reversed);
}

}  // namespace

template <Scalar T>
void begin_reduction(Graph& graph, const Reduction<T>& work, bool from_the_end, Block<Index> info) {
  find_exponent(graph, hermitian, work.a, work.exponent, info, kernels::scaled_exponent<T>);
  graph.continue_only_if_zero(info.storage());
  graph.begin_stage(work.tiling.has_one_stage ? "tridiagonal" : "band");
  scale_down(graph, work.exponent, work.a);
  make_harmless(graph, info, work.a);
  if (from_the_end) reverse_hermitian(graph, work.a);
  task::fill(graph, {}, T{0}, T{0}, work.tau);
}

template <Scalar T>
void tridiagonalize(Graph& graph, const Reduction<T>& work, Reducing how, Block<Index> info) {
  begin_reduction(graph, work, how.from_the_end, info);
  work.tiling.has_one_stage ? reduce_in_one_stage(graph, work)
                            : reduce_in_two_stages(graph, work, how.keeps_reflectors);
}

template <Scalar T>
void hetrd(Graph& graph, const EigenTiling& tiling, Uplo uplo, Block<T> a, Block<Real<T>> d, Block<Real<T>> e,
           Block<T> tau, Block<Index> info) {
  // LAPACK reduces an upper triangle from its last column: that is the lower one, upside down.
  const bool reversed = uplo == Uplo::upper;
  const Reduction<T> work(graph, tiling, a.rows());
  graph.begin_stage("prepare");
  find_exponent(graph, hermitian, as_lower(uplo, a), work.exponent, info);
  convert(graph, {hermitian, reversed}, work.exponent, a, work.a);
  tridiagonalize(graph, work, {}, info);

  // T is scaled back, but the reflectors beyond it have no scale.
  graph.begin_stage("finish");
  const Mask triangle{.part = part_of(uplo), .real_diagonal = true};
  const Mask beyond_t{.part = part_of(uplo), .strict = true, .shift = reversed ? 1 : -1};
  convert(graph, {triangle, reversed, 1}, work.exponent, work.a, a);
  convert(graph, {beyond_t, reversed}, work.exponent, work.a, a);
  convert(graph, {.reversed = reversed}, work.exponent, work.tau(tau.all_rows()), tau);
  give_tridiagonal(graph, work, d, e, info, reversed);
}

template <Scalar T>
void hetrd_2stage(Graph& graph, const EigenTiling& tiling, Block<T> a, Block<Real<T>> d, Block<Real<T>> e,
                  std::optional<Reflectors<T>> q, Block<Index> info) {
  const Reduction<T> work(graph, tiling, a.rows());
  graph.begin_stage("prepare");
  copy(graph, hermitian, a, work.a);
  tridiagonalize(graph, work, {.keeps_reflectors = q.has_value()}, info);

  graph.begin_stage("finish");
  give_tridiagonal(graph, work, d, e, info);
  if (!q) return;
  // The band between the two sets of reflectors is still scaled, and of no use.
  fill(graph, {Part::lower}, 0, 0, q->a);
  copy(graph, {.part = Part::upper, .strict = true}, work.a, q->a);
  copy(graph, {.part = Part::lower, .strict = true, .shift = -kernels::band_width<T>}, work.a, q->a);
  copy(graph, {}, work.tau(q->tau.all_rows()), q->tau);
}

TEGULA_INSTANTIATE(begin_reduction)
TEGULA_INSTANTIATE(tridiagonalize)
TEGULA_INSTANTIATE(hetrd)
TEGULA_INSTANTIATE(hetrd_2stage)

}  // namespace tegula::algorithms
