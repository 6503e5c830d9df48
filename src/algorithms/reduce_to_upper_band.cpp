// Householder reduction of a square matrix to an upper band: a QR of each panel of columns, and then one of
// the adjoint of its rows. As in the Hermitian reduction the updates wait, and the matrix is A - L Rᴴ. The
// second half of a step is the first on Aᴴ - R Lᴴ.
#include "src/algorithms/passes.hpp"
#include "src/algorithms/svd.hpp"

namespace tegula::algorithms {
namespace {

/// A product with A - L Rᴴ has rounding errors of the size of A, however little is left of the difference.
/// That doubles the singular values that stand for zeros, and takes them past the cut of a pseudoinverse. So
/// no update waits in the first columns, where a low rank runs out.
constexpr Index prompt_columns = 256;

/// A U, in `y` or as terms in `terms`. Cores share all of A, and each forms some rows. A GPU has its own
/// block columns, and adds up their terms.
template <Scalar T>
Block<T> multiply_by_rows(Graph& graph, const EigenTiling& tiling, Passes& pass, Range rest, Block<T> a,
                          Block<T> u, Block<T> y, Block<T> terms) {
  if (!tiling.on_gpus) {
    for (const Range i : pieces(rest, y.down())) task::gemm(graph, 1, a(i, rest), u(rest), 0, y(i));
    return y(rest);
  }
  Index used = 0;
  for (const Range j : pass(rest)) {
    const Graph::Placement with_columns(graph, a(j, j));
    const Range own{used % terms.cols(), used % terms.cols() + u.cols()};
    task::gemm(graph, 1, a(rest, j), u(j), used < terms.cols() ? 0 : 1, terms(rest, own));
    used += u.cols();
  }
  return terms(rest, {0, std::min(used, terms.cols())});
}

}  // namespace

template <Scalar T>
void reduce_to_upper_band(Graph& graph, const EigenTiling& tiling, Reflectors<T> q, Reflectors<T> p,
                          Block<T> band) {
  constexpr Index b = kernels::band_width<T>;
  const Block<T> a = q.a;
  const Index n = a.rows();
  const Index block = round_up(std::min(n, tiling.band_block), b);
  const Block<T> l = workspace<T>(graph, n, 2 * block);
  const Block<T> r = workspace<T>(graph, n, 2 * block);
  const Block<T> u = workspace<T>(graph, n, b);
  const Block<T> y = workspace_by_rows<T>(graph, n, b, tiling.width);
  const Block<T> rows = workspace_by_rows<T>(graph, n, b, tiling.width);
  const Block<T> terms = workspace<T>(graph, n, b * std::max<Index>(graph.rules().gpus, 1), b);
  Passes pass(tiling, a);
  task::fill(graph, {}, T{0}, T{0}, band);
  const auto update = [&](Range rest, Range terms_due) {
    for (const Range j : pass(rest))
      task::gemm(graph, -1, l(rest, terms_due), adjoint(r(j, terms_due)), 1, a(rest, j));
  };

  for (Range k{}; k.end < n;) {
    const bool is_prompt = k.end < prompt_columns;
    const Index applied = is_prompt ? b : 0;  // columns of L and R that do not wait for the second half
    k = {k.end, std::min(n, k.end + (is_prompt ? b : block))};
    for (const Range own : pieces(k, Cuts{0, b})) {
      const Range from_diagonal{own.begin, n};
      const Range rest{own.end, n};
      const Range first{0, 2 * (own.begin - k.begin) + b};  // the columns of L and R after each half
      const Range both{0, first.end + b};
      const Block<T> panel = p.a({0, n}, p.a.cols() == n ? own : Range{0, own.size()});
      task::factor_panel(graph, first.end - b, a(from_diagonal, own), q.tau(own), l(from_diagonal, first),
                         r(own, first), u(from_diagonal, {0, own.size()}));
      for (const Range j : pass(rest)) {
        task::multiply_panel(graph, a(from_diagonal, j), u(from_diagonal), y(j));
        task::copy(graph, {}, adjoint(a(own, j)), rows(j));
      }
      {
        const Graph::Placement with_panel(graph, a(own, own));
        task::complete_side(graph, u(from_diagonal), y(rest), l(from_diagonal, first), r(rest, first));
        task::copy(graph, {}, adjoint(a(own, own)), panel(own));
        task::copy(graph, {}, rows(rest, panel.all_cols()), panel(rest));
        task::factor_panel(graph, first.end, panel(rest), p.tau(own), r(rest, both), l(own, both), u(rest));
        task::take_band(graph, b, panel({own.begin, std::min(n, own.end + b)}), band({b, 3 * b}, own));
      }
      if (is_prompt) update(rest, first);
      const Block<T> product = multiply_by_rows(graph, tiling, pass, rest, a, u, y, terms);
      const Graph::Placement with_panel(graph, a(own, own));
      task::complete_side(graph, u(rest), product, r(rest, {applied, both.end}),
                          l(rest, {applied, both.end}));
    }
    update({k.end, n}, {applied, 2 * k.size()});
  }
}

TEGULA_INSTANTIATE(reduce_to_upper_band)

}  // namespace tegula::algorithms
