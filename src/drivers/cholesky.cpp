#include "tegula/cholesky.hpp"

#include "src/algorithms/algorithms.hpp"
#include "src/drivers/iterative/condition.hpp"

namespace tegula {

#pragma GCC visibility push(default)

template <Scalar T, template <class> class M>
TierResult<Status, M> potrf(Uplo uplo, const M<T>& a) {
  return drive<T, M>("potrf", [&](Call& call) {
    const Block<T> l = call.require_triangle(uplo, call.output("a", a));
    algorithms::potrf(call.begin(l, TileShape::triangle), l, call.info());
    return call.end(Outcome::not_positive_definite);
  });
}

template <Scalar T, template <class> class M>
void potrs(Uplo uplo, Input<T, M> a, const M<T>& b) {
  drive<T, M>("potrs", [&](Call& call) {
    const Block<T> l = call.require_triangle(uplo, call.input("a", a));
    const Block<T> x = call.output("b", b);
    call.require_size("b", x, l.rows(), x.cols());
    algorithms::potrs(call.begin(l), l, x);
    call.end();
  });
}

template <Scalar T, template <class> class M>
TierResult<Status, M> posv(Uplo uplo, const M<T>& a, const M<T>& b) {
  return drive<T, M>("posv", [&](Call& call) {
    const Block<T> l = call.require_triangle(uplo, call.output("a", a));
    const Block<T> x = call.output("b", b);
    call.require_size("b", x, l.rows(), x.cols());
    algorithms::posv(call.begin(l, TileShape::triangle), l, x, call.info());
    return call.end(Outcome::not_positive_definite);
  });
}

template <Scalar T, template <class> class M>
TierResult<Status, M> potri(Uplo uplo, const M<T>& a) {
  return drive<T, M>("potri", [&](Call& call) {
    const Block<T> l = call.require_triangle(uplo, call.output("a", a));
    algorithms::potri(call.begin(l), l, call.info());
    return call.end(Outcome::singular);
  });
}

template <Scalar T, template <class> class M>
requires IsTier<M> Real<T> pocon(Uplo uplo, const M<const T>& a, Real<T> a_norm) {
  return drive<T, M>("pocon", [&](Call& call) {
    const Block<T> l = call.require_triangle(uplo, call.input("a", a));
    return drivers::reciprocal_condition<T>(
        call, l, a_norm, [&](Graph& graph, Op /*op*/, Block<T> x) { algorithms::potrs(graph, l, x); });
  });
}

TEGULA_EXPORT(potrf)
TEGULA_EXPORT(potrs)
TEGULA_EXPORT(posv)
TEGULA_EXPORT(potri)
TEGULA_EXPORT(pocon)

#pragma GCC visibility pop

}  // namespace tegula
