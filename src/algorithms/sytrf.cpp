// The blocked factorization with Bunch and Kaufman's pivoting. A panel may take a pivot from anywhere in the
// rest of the matrix, so it cannot begin before the last update has ended, and there is no look-ahead.
#include "src/algorithms/indefinite.hpp"

namespace tegula::algorithms {
namespace {

using runtime::PanelAccess;

/// C = C − L Wᵀ in the lower triangle.
template <Scalar T>
void gemmt(Graph& graph, Block<T> l, Block<T> w, Block<T> c) {
  for (const Range j : pieces(c.all_cols(), c.across(), c.down())) {
    const Range below{j.end, c.rows()};
    task::gemmt(graph, l(j), w(j), c(j, j));
    gemm(graph, -1, l(below), transposed(w(j)), 1, c(below, j));
  }
}

template <Scalar T>
void factor(Graph& graph, Form form, runtime::IndefinitePlan plan, Block<T> a, Block<Index> pivots,
            Block<Index> info) {
  constexpr Index terms_granule = 4;  // of the fastest products
  const Index n = a.rows();
  const bool needs_core = plan.access == PanelAccess::on_cores;
  const auto make_work = [&] {
    // Where memory is short, an update fetches only its own rows.
    const Index height = needs_core ? std::min(a.down().spacing, a.across().spacing) : n;
    return workspace_by_rows<T>(graph, n, round_up(plan.width + 1, terms_granule), height);
  };
  const task::PanelWork<T> work{make_work(), make_work(), make_work()};

  for (const Range k : working_blocks(form, n, plan.width)) {
    const Range left = form.range({k.begin, n}, n);
    const Range reach = form.range({k.begin, std::min(k.end + 1, n)}, n);
    task::lasyf(graph, needs_core, {form, k.begin, k.size()}, a(left, left), work(left), pivots(reach), info);
    const Range rest = form.range({k.end, n}, n);
    form.uplo == Uplo::lower ? gemmt(graph, work.l(rest), work.w(rest), a(rest, rest))
                             : gemmt(graph, work.w(rest), work.l(rest), transposed(a(rest, rest)));
  }
}

}  // namespace

template <Scalar T>
void sytrf(Graph& graph, Form form, runtime::IndefinitePlan plan, Block<T> a, Block<Index> pivots,
           Block<Index> info) {
  if (a.rows() == 0) return;
  if (plan.access == PanelAccess::gathered) {
    const Block<T> whole = work_array<T>(a.rows(), a.cols(), runtime::one_tile(a.step())).in(graph).block;
    const Graph::Placement on_one_gpu(graph, whole);
    copy(graph, {part_of(form.uplo)}, a, whole);
    factor(graph, form, plan, whole, pivots, info);
    copy(graph, {part_of(form.uplo)}, whole, a);
    return;
  }
  if (graph.rules().joins_tasks) graph.begin_stage("factor");
  factor(graph, form, plan, a, pivots, info);
  graph.begin_stage(nullptr);
}

TEGULA_INSTANTIATE(sytrf)

}  // namespace tegula::algorithms
