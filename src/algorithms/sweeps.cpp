// From a band to a tridiagonal matrix by bulge chasing, and the Q of that. Column j of A's strict upper
// triangle holds the reflectors of sweep n - 1 - j.
#include "src/algorithms/broadcast.hpp"
#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {

template <Scalar T>
void band_to_tridiagonal(Graph& graph, Index width, bool keeps_reflectors, Block<int> exponent, Block<T> a,
                         Block<double> t) {
  const Index n = a.rows();
  const Block<T> band(
      *graph.temporary({2 * width, n}, sizeof(T), matrix::block_columns(n), runtime::Storage::Keep::nothing));
  for (const Range j : pieces(a.all_cols(), a.across())) {
    task::take_band(graph, width, a({j.begin, std::min(n, j.end + width)}, j), band(band.all_rows(), j));
  }
  if (width > 1 && keeps_reflectors) {
    for (const Range j : reversed(pieces({1, n}, a.across()))) {
      task::chase_bulges(graph, {n - j.end, n - j.begin}, band, a({0, j.end - 1}, j));
    }
  } else if (width > 1 && n > 1) {
    task::chase_bulges(graph, {0, n - 1}, band, a({}, {}));
  }
  task::convert(graph, {}, exponent, transposed(band({0, 2})), t);
}

template <Scalar T>
void apply_sweeps(Graph& graph, bool adjoint, Block<T> a, Block<T> c) {
  const Index n = a.rows();
  const std::vector<Range> last_first = pieces({1, n}, a.across());
  const std::vector<Range> strips = pieces(c.all_cols(), c.across());
  Broadcast<T> broadcast(graph, a({0, n}, {0, std::min(a.across().spacing, n)}), strips.size() > 1);
  for (const Range j : adjoint ? reversed(last_first) : last_first) {
    const Range touched{n + 1 - j.end, n};
    const Block<T> reflectors = broadcast(a({0, j.end - 1}, j));
    for (const Range strip : strips)
      task::apply_sweeps(graph, adjoint, touched.begin, reflectors, c(touched, strip));
  }
}

TEGULA_INSTANTIATE(band_to_tridiagonal)
TEGULA_INSTANTIATE(apply_sweeps)

}  // namespace tegula::algorithms
