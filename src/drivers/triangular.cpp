#include "tegula/triangular.hpp"

#include "src/algorithms/triangular.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

using algorithms::Signs;

/// Of the matrix that has `count` factors with A's diagonal.
template <Scalar T>
Pending<Real<T>> logdet(Call& call, Block<T> a, int count, std::optional<Signs<T>> signs = {}) {
  call.must_wait();
  Graph& graph = call.begin(a);
  const auto total = algorithms::host_array<double>({kernels::LogProduct::size, 1}).in(graph);
  algorithms::log_determinant(graph, a, signs, total.block);
  const std::shared_ptr<runtime::Batch> batch = call.end();
  const auto read = [=] {
    drivers::await(*batch);
    return static_cast<Real<T>>(count * total.entries()[kernels::LogProduct::logarithm]);
  };
  return {read, [batch] { return batch->is_done(); }};
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
Returned<Status> trtri(Uplo uplo, Diag diag, Out<T> a) {
  return drive<T>("trtri", [&](Call& call) {
    call.require_legal("diag", diag);
    const Block<T> l = call.require_triangle(uplo, call.output("a", a));
    algorithms::checked_trtri(call.begin(l), diag, l, call.info());
    return call.end(Outcome::singular);
  });
}

template <Scalar T>
Returned<Real<T>> lu_logdet(OnlyIn<T> a, InVector<Index> pivots, OutVector<T> sign) {
  return drive<T>("lu_logdet", [&](Call& call) {
    const Block<T> lu = call.require_square("a", call.input("a", a));
    return logdet<T>(call, lu, 1,
                     Signs<T>{call.input("pivots", pivots, lu.rows()), call.output("sign", sign, 1)});
  });
}

template <Scalar T>
Returned<Real<T>> cholesky_logdet(OnlyIn<T> a) {
  return drive<T>("cholesky_logdet",
                  [&](Call& call) { return logdet(call, call.require_square("a", call.input("a", a)), 2); });
}

#define INSTANTIATE(T)                                                            \
  template Returned<Status> trtri(Uplo, Diag, Out<T>);                            \
  template Returned<Real<T>> lu_logdet(OnlyIn<T>, InVector<Index>, OutVector<T>); \
  template Returned<Real<T>> cholesky_logdet(OnlyIn<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
