// getrf, getrs, gesv and getri.
#include <vector>

#include "src/bindings/lapack/exports.hpp"
#include "src/bindings/lapack/pivots.hpp"
#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

template <Scalar T>
void getrf(Call& call, In m, In n, T* a, In lda, Out ipiv) {
  if (!call.takes(work::lu<T>(*m, *n))) return;
  if (!call.accepts({{1, *m >= 0}, {2, *n >= 0}, {4, holds(lda, m)}})) return;
  const tegula_matrix factors = matrix(a, *m, *n, *lda);
  write_idle_pivots(std::min(*m, *n), ipiv);
  if (!call.begin({overwritten(factors)})) return;
  std::vector<Index> pivots(std::min(*m, *n));
  if (call.finished(TEGULA(getrf)(factors, pivots.data()))) write_pivots(pivots, ipiv);
}

template <Scalar T>
void getrs(Call& call, Letter trans, In n, In nrhs, const T* a, In lda, In ipiv, T* b, In ldb) {
  if (!call.takes(work::trsm<T>(*n, *nrhs, 2))) return;
  if (!call.accepts(
          {{1, is(trans, "NTC")}, {2, *n >= 0}, {3, *nrhs >= 0}, {5, holds(lda, n)}, {8, holds(ldb, n)}})) {
    return;
  }
  const tegula_matrix x = matrix(b, *n, *nrhs, *ldb);
  if (!call.begin({overwritten(x)})) return;
  call.finished(TEGULA(getrs)(operation(trans), square(a, n, lda), read_pivots(ipiv, *n).data(), x));
}

template <Scalar T>
void gesv(Call& call, In n, In nrhs, T* a, In lda, Out ipiv, T* b, In ldb) {
  if (!call.takes(work::lu<T>(*n, *n, *nrhs))) return;
  if (!call.accepts({{1, *n >= 0}, {2, *nrhs >= 0}, {4, holds(lda, n)}, {7, holds(ldb, n)}})) return;
  const tegula_matrix factors = square(a, n, lda);
  const tegula_matrix x = matrix(b, *n, *nrhs, *ldb);
  write_idle_pivots(*n, ipiv);
  if (!call.begin({overwritten(factors), overwritten(x)})) return;
  std::vector<Index> pivots(*n);
  if (call.finished(TEGULA(gesv)(factors, pivots.data(), x))) write_pivots(pivots, ipiv);
}

template <Scalar T>
void getri(Call& call, In n, T* a, In lda, In ipiv, T* work, In lwork) {
  if (!call.takes(work::from_factors<T>(*n, 4)) || !call.accepts({{1, *n >= 0}, {3, holds(lda, n)}})) return;
  if (!Workspace(work, lwork).suffices(call, 6, *n, {*n})) return;
  const tegula_matrix factors = square(a, n, lda);
  if (call.begin({overwritten(factors)})) call.finished(TEGULA(getri)(factors, read_pivots(ipiv, *n).data()));
}

}  // namespace

// clang-format off
#define EXPORT(p, T) \
  EXPORT_LAPACK(p##getrf_, (Given m, Given n, T* a, Given lda, Integer* ipiv, Integer* info), \
                getrf, m, n, a, lda, ipiv) \
  EXPORT_LAPACK(p##getrs_, (Letter trans, Given n, Given nrhs, const T* a, Given lda, Given ipiv, T* b, \
                Given ldb, Integer* info), getrs, trans, n, nrhs, a, lda, ipiv, b, ldb) \
  EXPORT_LAPACK(p##gesv_, (Given n, Given nrhs, T* a, Given lda, Integer* ipiv, T* b, Given ldb, \
                Integer* info), gesv, n, nrhs, a, lda, ipiv, b, ldb) \
  EXPORT_LAPACK(p##getri_, (Given n, T* a, Given lda, Given ipiv, T* work, Given lwork, Integer* info), \
                getri, n, a, lda, ipiv, work, lwork)
// clang-format on

EXPORT(s, float)
EXPORT(d, double)
EXPORT(c, ComplexFloat)
EXPORT(z, ComplexDouble)

}  // namespace tegula::lapack
