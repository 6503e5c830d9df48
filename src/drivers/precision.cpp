// lag2s and lag2d.
#include "src/algorithms/conversion.hpp"
#include "src/drivers/call.hpp"
#include "tegula/mixed.hpp"

namespace tegula {
namespace drivers {
namespace {

/// Returns B.
template <Scalar To, class In, class Out>
Block<To> convert(Call& call, const In& a, Out& b) {
  const auto from = call.input("a", a);
  const Block<To> to = call.output("b", b);
  call.require_size("b", to, from.rows(), from.cols());
  Graph& graph = call.begin(to);
  algorithms::convert(graph, {}, Block<int>(*call.temporary<int>(1, 1, runtime::Storage::Keep::result)), from,
                      to);
  return to;
}

template <SingleScalar T, class In, class Out>
Pending<Status> lag2s(const In& a, Out& b) try {
  Call call(precision<Double<T>>, "lag2s");
  const Block<T> rounded = convert<T>(call, a, b);
  Graph& graph = call.graph();
  algorithms::find_exponent(graph, {}, rounded, algorithms::workspace<int>(graph, 1, 1), call.info());
  return call.end(Outcome::not_finite);
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

template <DoubleScalar T, class In, class Out>
void lag2d(const In& a, Out& b) try {
  Call call(precision<Single<T>>, "lag2d");
  convert<T>(call, a, b);
  call.end();
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace
}  // namespace drivers

#pragma GCC visibility push(default)

template <SingleScalar T>
Status lag2s(Input<Double<T>> a, MatrixView<T> b) {
  return drivers::lag2s<T>(a, b).get();
}
template <SingleScalar T>
Pending<Status> lag2s(const TileMatrix<Double<T>>& a, TileMatrix<T>& b) {
  return drivers::lag2s<T>(a, b);
}

template <DoubleScalar T>
void lag2d(Input<Single<T>> a, MatrixView<T> b) {
  drivers::lag2d<T>(a, b);
}
template <DoubleScalar T>
void lag2d(const TileMatrix<Single<T>>& a, TileMatrix<T>& b) {
  drivers::lag2d<T>(a, b);
}

#define INSTANTIATE(S, D)                                               \
  template Status lag2s(Input<D>, MatrixView<S>);                       \
  template Pending<Status> lag2s(const TileMatrix<D>&, TileMatrix<S>&); \
  template void lag2d(Input<S>, MatrixView<D>);                         \
  template void lag2d(const TileMatrix<S>&, TileMatrix<D>&);
INSTANTIATE(float, double)
INSTANTIATE(std::complex<float>, std::complex<double>)

#pragma GCC visibility pop

}  // namespace tegula
