// From an upper band to a bidiagonal matrix by bulge chasing, and its singular values and vectors.
#include <limits>

#include "src/algorithms/merger.hpp"
#include "src/algorithms/svd.hpp"

namespace tegula::algorithms {

template <Scalar T>
void band_to_bidiagonal(Graph& graph, Block<int> exponent, Block<T> band, Block<T> q, Block<T> p,
                        Block<double> b) {
  constexpr Index diagonal = kernels::band_width<T>;
  const Index n = band.cols();
  // The band holds the adjoint, whose left is B's right.
  if (q.cols() > 0) {
    for (const Range j : reversed(pieces({1, n}, q.across())))
      task::chase_to_bidiagonal(graph, {n - j.end, n - j.begin}, band, p({0, j.end - 1}, j),
                                q({0, j.end - 1}, j));
  } else if (n > 1) {
    task::chase_to_bidiagonal(graph, {0, n - 1}, band, p, q);
  }
  task::convert(graph, {}, exponent, transposed(band({diagonal, diagonal + 2})), b);
}

template <std::floating_point R>
void bdsdc(Graph& graph, const EigenTiling& tiling, Block<double> b, Block<double> values, Block<R> u,
           Block<R> v) {
  const Index order = values.rows();
  const Block<std::byte> right = workspace<std::byte>(graph, kernels::tree_bytes(order), 1);
  graph.begin_stage("secular");
  task::divide_bidiagonal(graph, b, std::numeric_limits<R>::epsilon(), right, values);
  if (u.cols() == 0 && v.cols() == 0) return;

  graph.begin_stage("merge");
  Merger<R> merger(graph, tiling, order);
  if (v.cols() > 0) merger.form(right, 0, v);
  if (u.cols() == 0) return;
  const Block<std::byte> left = workspace<std::byte>(graph, right.rows(), 1);
  task::turn_left(graph, order, right, left);
  merger.form(left, 0, u);
}

TEGULA_INSTANTIATE(band_to_bidiagonal)
template decltype(bdsdc<float>) bdsdc<float>;
template decltype(bdsdc<double>) bdsdc<double>;

}  // namespace tegula::algorithms
