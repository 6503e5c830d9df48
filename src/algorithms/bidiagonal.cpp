// The reduction to a bidiagonal matrix through an upper band, and that matrix's singular values and vectors.
#include <limits>

#include "src/algorithms/merger.hpp"
#include "src/algorithms/svd.hpp"

namespace tegula::algorithms {

template <Scalar T>
Bidiagonal<T> bidiagonalize(Graph& graph, const EigenTiling& tiling, Block<int> exponent, Block<T> square,
                            bool keeps_reflectors) {
  constexpr Index width = kernels::band_width<T>;
  const Index n = square.rows();
  const Reflectors<T> q{square, workspace<T>(graph, n, 1)};
  const Reflectors<T> p{
      keeps_reflectors ? workspace<T>(graph, n, n, tiling.width) : workspace<T>(graph, n, std::min(n, width)),
      workspace<T>(graph, n, 1)};
  const Block<T> band = workspace<T>(graph, 3 * width, n);
  graph.begin_stage("band");
  reduce_to_upper_band(graph, tiling, q, p, band);

  // The band holds the adjoint, so the chase's left reflectors are P's.
  graph.begin_stage("chase");
  if (keeps_reflectors) {
    for (const Range j : reversed(pieces({1, n}, q.a.across()))) {
      const Range above{0, j.end - 1};
      task::chase_to_bidiagonal(graph, {n - j.end, n - j.begin}, band, p.a(above, j), q.a(above, j));
    }
  } else if (n > 1) {
    task::chase_to_bidiagonal(graph, {0, n - 1}, band, p.a({}, {}), q.a({}, {}));
  }
  const Block<double> b = workspace<double>(graph, n, 2);
  task::convert(graph, {}, exponent, transposed(band({width, width + 2})), b);
  return {q, b, p};
}

template <Scalar T>
void bdsdc(Graph& graph, const EigenTiling& tiling, Block<int> exponent, Block<double> b,
           Block<double> values, Block<T> u, Block<T> v) {
  const Index order = values.rows();
  const Block<std::byte> right = workspace<std::byte>(graph, kernels::tree_bytes(order), 1);
  graph.begin_stage("secular");
  task::divide_bidiagonal(graph, b, std::numeric_limits<Real<T>>::epsilon(), right, values);
  if (u.cols() == 0 && v.cols() == 0) return;

  graph.begin_stage("merge");
  const Block<Real<T>> real_u = real_stand_in(graph, tiling, u);
  const Block<Real<T>> real_v = real_stand_in(graph, tiling, v);
  Merger<Real<T>> merger(graph, tiling, order);
  if (v.cols() > 0) merger.form(right, 0, real_v);
  if (u.cols() > 0) {
    const Block<std::byte> left = workspace<std::byte>(graph, right.rows(), 1);
    task::turn_left(graph, order, right, left);
    merger.form(left, 0, real_u);
  }
  if constexpr (is_complex<T>) {
    convert(graph, {}, exponent, real_u, u);
    convert(graph, {}, exponent, real_v, v);
  }
}

TEGULA_INSTANTIATE(bidiagonalize)
TEGULA_INSTANTIATE(bdsdc)

}  // namespace tegula::algorithms
