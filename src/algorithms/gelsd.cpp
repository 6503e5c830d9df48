// The solution of least norm is X = V S⁺ Uᴴ B, where S⁺ inverts the singular values above a cutoff. A is
// reduced as in gesvd: by QR if it is tall, then to a bidiagonal matrix. But U and V stay products of
// reflectors and of that matrix's vectors, which are applied to B in turn. A wide A is taken as its adjoint,
// so U and V trade places.
#include "src/algorithms/gelsd.hpp"

#include "codelets/diagonal.hpp"
#include "src/algorithms/qr.hpp"

namespace tegula::algorithms {
namespace {

/// The singular vectors on one side of a square matrix.
template <Scalar T>
struct Basis {
  Reflectors<T> reflectors;
  Index band;        ///< beyond which those of the first stage lie
  Block<T> vectors;  ///< of the bidiagonal matrix
};

/// Y = Wᴴ C. C is overwritten.
template <Scalar T>
void to_basis(Graph& graph, const EigenTiling& tiling, const Basis<T>& w, Block<T> c, Block<T> y) {
  apply_first_stage(graph, tiling, Uplo::lower, w.band, true, w.reflectors, c);
  apply_sweeps(graph, tiling, true, w.reflectors.a, c);
  graph.begin_stage("back");
  gemm(graph, 1, adjoint(w.vectors), c, 0, y);
}

/// C = W Y.
template <Scalar T>
void from_basis(Graph& graph, const EigenTiling& tiling, const Basis<T>& w, Block<T> y, Block<T> c) {
  gemm(graph, 1, w.vectors, y, 0, c);
  apply_sweeps(graph, tiling, false, w.reflectors.a, c);
  apply_first_stage(graph, tiling, Uplo::lower, w.band, false, w.reflectors, c);
}

template <Scalar T>
Block<T> upright(Block<T> a) {
  return a.rows() < a.cols() ? adjoint(a) : a;
}

}  // namespace

template <Scalar T>
runtime::EigenSize size_of_fit(const Fit<T>& fit) {
  const Block<T> a = upright(fit.a);
  const Index m = a.rows();
  const Index n = a.cols();
  const Index sides = fit.b.cols();
  const Index vectors = sides > 0 ? 2 * n : 0;
  const Index for_qr = m > n ? m * (n + 2 * std::min(n, tuning::whole_reflector_block)) : 0;
  const Index for_p = sides > 0 ? n * n : 0;
  const Index entries = for_qr + for_p + n * vectors + (m + n) * sides;
  return {.n = n,
          .rows = m,
          .other_bytes = entries * Index{sizeof(T)} + (sides > 0 ? merge_bytes<T>(n, vectors) : 0),
          .stages = Stages::two};
}

template <Scalar T>
void gelsd(Graph& graph, const EigenTiling& tiling, const Fit<T>& fit, double cutoff, Block<Index> rank,
           Block<Index> info) {
  const Block<T> a = upright(fit.a);
  const bool is_wide = fit.a.rows() < fit.a.cols();
  const Index m = a.rows();
  const Index n = a.cols();
  const Index sides = fit.b.cols();
  const Range top{0, n};
  const Range bottom{n, m};
  const Block<T> given = fit.b(fit.a.all_rows());
  const Block<int> exponent = workspace<int>(graph, 1, 1);

  graph.begin_stage("prepare");
  find_exponent(graph, {}, fit.a, exponent, info, kernels::scaled_exponent<T>);
  const Block<double> sizes_of_b = column_sizes(graph, Measure::max, {}, given);
  task::find_exponent(graph, sizes_of_b, workspace<int>(graph, 1, 1), info);
  if (n == 0) return fill(graph, {}, 0, 0, fit.b(fit.a.all_cols()));
  graph.continue_only_if_zero(info.storage());
  const Reflectors<T> tall = room_for_copy<T>(graph, tiling, m, n);
  const Index width = tiling.is_whole ? std::max<Index>(sides, 1) : tiling.width;
  const Block<T> x = workspace<T>(graph, m, sides, width);
  const Block<T> y = workspace<T>(graph, n, sides, width);
  convert(graph, {.scaling = -1}, exponent, a, tall.a);
  make_harmless(graph, info, tall.a);
  fill(graph, {}, 0, 0, x);
  copy(graph, {}, given, x(given.all_rows()));
  equilibrate(graph, {}, x, {sizes_of_b, -1});

  const Block<T> square = m > n ? reduce_to_square(graph, tiling, tall) : tall.a;
  if (m > n && !is_wide) apply_first_stage(graph, tiling, Uplo::lower, 0, true, tall, x);
  const auto [q, b, p] = bidiagonalize(graph, tiling, exponent, square, sides > 0);
  const Basis<T> u{q, 0, workspace<T>(graph, n, sides > 0 ? n : 0, tiling.width)};
  const Basis<T> v{p, kernels::band_width<T>, workspace<T>(graph, n, sides > 0 ? n : 0, tiling.width)};
  const Block<double> values = workspace<double>(graph, n + 1, 1);
  bdsdc(graph, tiling, exponent, b, values, u.vectors, v.vectors);
  task::find_rank(graph, cutoff, values(top), rank);

  if (sides > 0) {
    to_basis(graph, tiling, is_wide ? v : u, x(top), y);
    for (const Range j : pieces(y.all_cols(), y.across()))
      task::divide_rows(graph, rank, values(top), exponent, sizes_of_b(j), y(top, j));
    from_basis(graph, tiling, is_wide ? u : v, y, x(top));
    if (is_wide) apply_first_stage(graph, tiling, Uplo::lower, 0, false, tall, x);
  }
  graph.begin_stage("finish");
  if (!is_wide) equilibrate(graph, {}, x(bottom), {sizes_of_b, 1});
  if (fit.s) unscale(graph, exponent, values(top), *fit.s, info);
  check_finite(graph, x(fit.a.all_cols()), info);
  copy_unless_set(graph, info, x, fit.b);
}

TEGULA_INSTANTIATE(size_of_fit)
TEGULA_INSTANTIATE(gelsd)

}  // namespace tegula::algorithms
