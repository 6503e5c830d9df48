// sytrf, sytrs and sysv, and their Hermitian forms.
#include <vector>

#include "src/bindings/lapack/exports.hpp"
#include "src/bindings/lapack/pivots.hpp"
#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

constexpr Symmetry sy = Symmetry::complex_symmetric;
constexpr Symmetry he = Symmetry::hermitian;

template <Symmetry symmetry, Scalar T>
void sytrf(Call& call, Letter uplo, In n, T* a, In lda, Out ipiv, T* work, In lwork) {
  if (!call.takes(work::indefinite<T>(*n))) return;
  if (!call.accepts({{1, is(uplo, "UL")}, {2, *n >= 0}, {4, holds(lda, n)}})) return;
  if (!Workspace(work, lwork).suffices(call, 7, *n, {})) return;
  const tegula_matrix factors = square(a, n, lda);
  write_idle_pivots(*n, ipiv);
  if (!call.begin({overwritten(factors, triangle(uplo))})) return;
  std::vector<Index> pivots(*n);
  const auto routine = symmetry == he ? TEGULA(hetrf) : TEGULA(sytrf);
  if (call.finished(routine(triangle(uplo), factors, pivots.data()))) write_pivots(pivots, ipiv);
}

template <Symmetry symmetry, Scalar T>
void sytrs(Call& call, Letter uplo, In n, In nrhs, const T* a, In lda, In ipiv, T* b, In ldb) {
  if (!call.takes(work::trsm<T>(*n, *nrhs, 2))) return;
  if (!call.accepts(
          {{1, is(uplo, "UL")}, {2, *n >= 0}, {3, *nrhs >= 0}, {5, holds(lda, n)}, {8, holds(ldb, n)}})) {
    return;
  }
  const tegula_matrix x = matrix(b, *n, *nrhs, *ldb);
  if (!call.begin({overwritten(x)})) return;
  const auto routine = symmetry == he ? TEGULA(hetrs) : TEGULA(sytrs);
  call.finished(routine(triangle(uplo), square(a, n, lda), read_pivots(ipiv, *n).data(), x));
}

template <Symmetry symmetry, Scalar T>
void sysv(Call& call, Letter uplo, In n, In nrhs, T* a, In lda, Out ipiv, T* b, In ldb, T* work, In lwork) {
  if (!call.takes(work::indefinite<T>(*n, *nrhs))) return;
  if (!call.accepts(
          {{1, is(uplo, "UL")}, {2, *n >= 0}, {3, *nrhs >= 0}, {5, holds(lda, n)}, {8, holds(ldb, n)}})) {
    return;
  }
  if (!Workspace(work, lwork).suffices(call, 10, *n, {})) return;
  const tegula_matrix factors = square(a, n, lda);
  const tegula_matrix x = matrix(b, *n, *nrhs, *ldb);
  write_idle_pivots(*n, ipiv);
  if (!call.begin({overwritten(factors, triangle(uplo)), overwritten(x)})) return;
  std::vector<Index> pivots(*n);
  const auto routine = symmetry == he ? TEGULA(hesv) : TEGULA(sysv);
  if (call.finished(routine(triangle(uplo), factors, pivots.data(), x))) write_pivots(pivots, ipiv);
}

}  // namespace

// clang-format off
#define EXPORT(p, kind, T) \
  EXPORT_LAPACK(p##kind##trf_, (Letter uplo, Given n, T* a, Given lda, Integer* ipiv, T* work, Given lwork, \
                Integer* info), sytrf<kind>, uplo, n, a, lda, ipiv, work, lwork) \
  EXPORT_LAPACK(p##kind##trs_, (Letter uplo, Given n, Given nrhs, const T* a, Given lda, Given ipiv, T* b, \
                Given ldb, Integer* info), sytrs<kind>, uplo, n, nrhs, a, lda, ipiv, b, ldb) \
  EXPORT_LAPACK(p##kind##sv_, (Letter uplo, Given n, Given nrhs, T* a, Given lda, Integer* ipiv, T* b, \
                Given ldb, T* work, Given lwork, Integer* info), \
                sysv<kind>, uplo, n, nrhs, a, lda, ipiv, b, ldb, work, lwork)
// clang-format on

EXPORT(s, sy, float)
EXPORT(d, sy, double)
EXPORT(c, sy, ComplexFloat)
EXPORT(z, sy, ComplexDouble)
EXPORT(c, he, ComplexFloat)
EXPORT(z, he, ComplexDouble)

}  // namespace tegula::lapack
