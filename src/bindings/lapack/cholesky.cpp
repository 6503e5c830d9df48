// potrf, potrs, posv and potri.
#include "src/bindings/lapack/exports.hpp"

namespace tegula::lapack {
namespace {

bool accepts_matrix(Call& call, Letter uplo, In n, In lda) {
  return call.accepts({{1, is(uplo, "UL")}, {2, *n >= 0}, {4, holds(lda, n)}});
}

bool accepts_system(Call& call, Letter uplo, In n, In nrhs, In lda, In ldb) {
  return call.accepts(
      {{1, is(uplo, "UL")}, {2, *n >= 0}, {3, *nrhs >= 0}, {5, holds(lda, n)}, {7, holds(ldb, n)}});
}

template <Scalar T>
void potrf(Call& call, Letter uplo, In n, T* a, In lda) {
  if (!call.takes(work::cholesky<T>(*n)) || !accepts_matrix(call, uplo, n, lda)) return;
  const tegula_matrix factor = square(a, n, lda);
  if (call.begin({overwritten(factor, triangle(uplo))})) call.finished(TEGULA(potrf)(triangle(uplo), factor));
}

template <Scalar T>
void potrs(Call& call, Letter uplo, In n, In nrhs, const T* a, In lda, T* b, In ldb) {
  if (!call.takes(work::trsm<T>(*n, *nrhs, 2))) return;
  if (!accepts_system(call, uplo, n, nrhs, lda, ldb)) return;
  const tegula_matrix x = matrix(b, *n, *nrhs, *ldb);
  if (call.begin({overwritten(x)})) call.finished(TEGULA(potrs)(triangle(uplo), square(a, n, lda), x));
}

template <Scalar T>
void posv(Call& call, Letter uplo, In n, In nrhs, T* a, In lda, T* b, In ldb) {
  if (!call.takes(work::cholesky<T>(*n, *nrhs)) || !accepts_system(call, uplo, n, nrhs, lda, ldb)) return;
  const tegula_matrix factor = square(a, n, lda);
  const tegula_matrix x = matrix(b, *n, *nrhs, *ldb);
  if (call.begin({overwritten(factor, triangle(uplo)), overwritten(x)}))
    call.finished(TEGULA(posv)(triangle(uplo), factor, x));
}

template <Scalar T>
void potri(Call& call, Letter uplo, In n, T* a, In lda) {
  if (!call.takes(work::from_factors<T>(*n, 2)) || !accepts_matrix(call, uplo, n, lda)) return;
  const tegula_matrix factor = square(a, n, lda);
  if (call.begin({overwritten(factor, triangle(uplo))})) call.finished(TEGULA(potri)(triangle(uplo), factor));
}

}  // namespace

// clang-format off
#define EXPORT(p, T) \
  EXPORT_LAPACK(p##potrf_, (Letter uplo, Given n, T* a, Given lda, Integer* info), potrf, uplo, n, a, lda) \
  EXPORT_LAPACK(p##potrs_, (Letter uplo, Given n, Given nrhs, const T* a, Given lda, T* b, Given ldb, \
                Integer* info), potrs, uplo, n, nrhs, a, lda, b, ldb) \
  EXPORT_LAPACK(p##posv_, (Letter uplo, Given n, Given nrhs, T* a, Given lda, T* b, Given ldb, \
                Integer* info), posv, uplo, n, nrhs, a, lda, b, ldb) \
  EXPORT_LAPACK(p##potri_, (Letter uplo, Given n, T* a, Given lda, Integer* info), potri, uplo, n, a, lda)
// clang-format on

EXPORT(s, float)
EXPORT(d, double)
EXPORT(c, ComplexFloat)
EXPORT(z, ComplexDouble)

}  // namespace tegula::lapack
