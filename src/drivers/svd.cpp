#include "tegula/svd.hpp"

#include "src/algorithms/svd.hpp"
#include "src/drivers/reduction.hpp"

namespace tegula {
namespace drivers {
namespace {

using algorithms::Reflectors;
using algorithms::workspace;

/// A = U diag(s) Vᴴ for an A that is not wide. U and V may have no columns.
template <Scalar T>
struct Decomposition {
  Block<T> a;
  Block<Real<T>> s;
  Block<T> u;
  Block<T> v;

  bool has_vectors() const { return u.cols() > 0 || v.cols() > 0; }
};

template <Scalar T>
matrix::EigenTiling choose_tiles(Call& call, const Decomposition<T>& svd) {
  const Index m = svd.a.rows();
  const Index n = svd.a.cols();
  const Index for_qr = m > n ? m * (n + std::min<Index>(2 * n, 2048)) : 0;
  const Index real_columns = 3 * n / 4 + (is_complex<T> ? std::min(n, svd.u.cols()) + svd.v.cols() : 0);
  const Index for_vectors =
      svd.has_vectors() ? n * (n * Index{sizeof(T)} + real_columns * Index{sizeof(Real<T>)}) : 0;
  return choose_tiles<T>(call, {.n = n, .other_bytes = for_qr * Index{sizeof(T)} + for_vectors, .rows = m},
                         {svd.u, svd.v});
}

/// Solves B, and leaves its vectors in `u` and `v`.
template <Scalar T>
void solve_bidiagonal(Graph& graph, const matrix::EigenTiling& tiling, Block<int> exponent, Block<double> b,
                      Block<double> values, Block<T> u, Block<T> v) {
  if constexpr (is_complex<T>) {
    const Block<Real<T>> real_u = workspace<Real<T>>(graph, b.rows(), u.cols(), tiling.width);
    const Block<Real<T>> real_v = workspace<Real<T>>(graph, b.rows(), v.cols(), tiling.width);
    algorithms::bdsdc(graph, tiling, b, values, real_u, real_v);
    algorithms::convert(graph, {}, exponent, real_u, u);
    algorithms::convert(graph, {}, exponent, real_v, v);
  } else {
    algorithms::bdsdc(graph, tiling, b, values, u, v);
  }
}

/// A = Q B Pᴴ in the place of `square`, then B's decomposition, and then Q and P times its vectors.
template <Scalar T>
void decompose_square(Graph& graph, const matrix::EigenTiling& tiling, Block<int> exponent, Block<T> square,
                      Block<double> values, Block<T> u, Block<T> v) {
  constexpr Index width = kernels::band_width<T>;
  const Index n = square.rows();
  const bool has_vectors = u.cols() > 0 || v.cols() > 0;
  const Reflectors<T> q{square, workspace<T>(graph, n, 1)};
  const Reflectors<T> p{
      has_vectors ? workspace<T>(graph, n, n, tiling.width) : workspace<T>(graph, n, std::min(n, width)),
      workspace<T>(graph, n, 1)};
  const Block<T> band = workspace<T>(graph, 3 * width, n);
  const Block<double> b = workspace<double>(graph, n, 2);

  graph.begin_stage("band");
  algorithms::reduce_to_upper_band(graph, tiling, q, p, band);
  graph.begin_stage("chase");
  const Range kept{0, has_vectors ? n : 0};
  algorithms::band_to_bidiagonal(graph, exponent, band, q.a(kept, kept), p.a(kept, kept), b);
  solve_bidiagonal(graph, tiling, exponent, b, values, u, v);

  apply_second_stage(graph, tiling, false, q.a, u);
  apply_second_stage(graph, tiling, false, p.a, v);
  apply_first_stage(graph, tiling, Uplo::lower, 0, false, q.a, q.tau, u);
  apply_first_stage(graph, tiling, Uplo::lower, width, false, p.a, p.tau, v);
}

/// A tall matrix is Q R first. Its left vectors are Q times those of R, with the identity after them.
template <Scalar T>
void decompose(Call& call, const Decomposition<T>& svd, const matrix::EigenTiling& tiling,
               Block<int> exponent) {
  Graph& graph = call.graph();
  const Index m = svd.a.rows();
  const Index n = svd.a.cols();
  const Range top{0, n};
  const Range thin{0, std::min(n, svd.u.cols())};
  const Block<T> square = workspace<T>(graph, n, n, tiling.width);
  const Block<T> tall = m == n ? square : workspace<T>(graph, m, n, tiling.width);
  const Block<T> tau = workspace<T>(graph, n, 1);
  if (tiling.is_whole) tall.storage().set_tiling(matrix::one_tile(tiling.reflector_block));
  algorithms::convert(graph, {.scaling = -1}, exponent, svd.a, tall);
  if (m > n) {
    graph.begin_stage("qr");
    algorithms::geqrf(graph, tall, tau);
    algorithms::fill(graph, {}, 0, 0, square);
    algorithms::copy(graph, {Part::upper}, tall(top), square);
  }

  const Block<double> values = workspace<double>(graph, n + 1, 1);
  if (n > 0) decompose_square(graph, tiling, exponent, square, values, svd.u(top, thin), svd.v);
  if (m > n && svd.u.cols() > 0) {
    graph.begin_stage("back");
    algorithms::fill(graph, {}, 0, 0, svd.u({n, m}, thin));
    algorithms::fill(graph, {.shift = -n}, 0, 1, svd.u({0, m}, {thin.end, svd.u.cols()}));
    apply_first_stage(graph, tiling, Uplo::lower, 0, false, tall, tau, svd.u);
  }
  graph.begin_stage("finish");
  give(call, exponent, values(top), svd.s);
}

/// `vectors` has a column for each.
template <Scalar T>
Block<T> checked(const Call& call, const char* name, Block<T> vectors, Index length, const char* each,
                 const char* across) {
  if (vectors.cols() == 0) return vectors({0, length});
  if (vectors.rows() != length)
    call.refuse(name, "has ", vectors.rows(), " ", across, ", but must have ", length, " to match 'a'");
  if (vectors.cols() > length)
    call.refuse(name, "has ", vectors.cols(), " ", each, ", but may have at most ", length);
  return vectors;
}

/// With `u` and `vh`, or with neither.
template <Scalar T, class A, class S, class... Vectors>
Pending<Status> gesvd(const A& given, S& s, Vectors&... u_and_vh) try {
  Call call(precision<T>, "gesvd");
  const Block<T> a = call.input("a", given);
  const Block<Real<T>> values = call.output("s", s, std::min(a.rows(), a.cols()));
  Block<T> u = a(a.all_rows(), {});
  Block<T> v = adjoint(a({}, a.all_cols()));
  if constexpr (sizeof...(Vectors) > 0) {
    const auto [left, right] = std::tie(u_and_vh...);
    u = checked(call, "u", call.output("u", left), a.rows(), "columns", "rows");
    v = checked(call, "vh", adjoint(call.output("vh", right)), a.cols(), "rows", "columns");
  }
  const Decomposition<T> svd =
      a.rows() >= a.cols() ? Decomposition<T>{a, values, u, v} : Decomposition<T>{adjoint(a), values, v, u};

  Graph& graph = call.begin(a);
  const matrix::EigenTiling tiling = choose_tiles(call, svd);
  const Block<int> exponent = workspace<int>(graph, 1, 1);
  graph.begin_stage("prepare");
  algorithms::find_exponent(graph, {}, a, exponent, call.info());
  graph.continue_only_if_zero(call.info().storage());
  decompose(call, svd, tiling, exponent);
  return call.end(Outcome::not_finite);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace
}  // namespace drivers

#pragma GCC visibility push(default)

template <Scalar T>
Status gesvd(Input<T> a, std::span<Real<T>> s, MatrixView<T> u, MatrixView<T> vh) {
  return drivers::gesvd<T>(a, s, u, vh).get();
}
template <Scalar T>
Pending<Status> gesvd(const TileMatrix<T>& a, TileMatrix<Real<T>>& s, TileMatrix<T>& u, TileMatrix<T>& vh) {
  return drivers::gesvd<T>(a, s, u, vh);
}
template <Scalar T>
Status gesvd(MatrixView<const T> a, std::span<Real<T>> s) {
  return drivers::gesvd<T>(a, s).get();
}
template <Scalar T>
Pending<Status> gesvd(const TileMatrix<T>& a, TileMatrix<Real<T>>& s) {
  return drivers::gesvd<T>(a, s);
}

#define INSTANTIATE(T)                                                                       \
  template Status gesvd(Input<T>, std::span<Real<T>>, MatrixView<T>, MatrixView<T>);         \
  template Pending<Status> gesvd(const TileMatrix<T>&, TileMatrix<Real<T>>&, TileMatrix<T>&, \
                                 TileMatrix<T>&);                                            \
  template Status gesvd(MatrixView<const T>, std::span<Real<T>>);                            \
  template Pending<Status> gesvd(const TileMatrix<T>&, TileMatrix<Real<T>>&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
