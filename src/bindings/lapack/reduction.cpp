// hetrd and hegst.
#include "src/bindings/lapack/exports.hpp"
#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

template <Scalar T>
void hetrd(Call& call, Letter uplo, In n, T* a, In lda, Real<T>* d, Real<T>* e, T* tau, T* work, In lwork) {
  if (!call.takes(work::eigen<T>(*n, false))) return;
  if (!call.accepts({{1, is(uplo, "UL")}, {2, *n >= 0}, {4, holds(lda, n)}})) return;
  if (!Workspace(work, lwork).suffices(call, 9, *n, {}) || *n == 0) return;
  const tegula_matrix reflectors = square(a, n, lda);
  const tegula_matrix diagonal = column(d, *n);
  const tegula_matrix beside = column(e, *n - 1);
  const tegula_matrix scales = column(tau, *n - 1);
  if (!call.begin({overwritten(reflectors, triangle(uplo)), {diagonal}, {beside}, {scales}})) return;
  const tegula_status status = TEGULA(hetrd)(triangle(uplo), reflectors, diagonal, beside, scales);
  if (!call.finished(status) || status != TEGULA_NOT_FINITE) return;
  // LAPACK's hetrd has no positive `info`, and passes NaN on.
  call.set_info(0);
  fill_with_nan(d, *n);
  fill_with_nan(e, *n - 1);
  fill_with_nan(tau, *n - 1);
}

template <Scalar T>
void hegst(Call& call, In itype, Letter uplo, In n, T* a, In lda, const T* b, In ldb) {
  if (!call.takes(work::from_factors<T>(*n, 3))) return;
  if (!call.accepts({{1, is_pencil(itype)},
                     {2, is(uplo, "UL")},
                     {3, *n >= 0},
                     {5, holds(lda, n)},
                     {7, holds(ldb, n)}})) {
    return;
  }
  const tegula_matrix reduced = square(a, n, lda);
  if (call.begin({overwritten(reduced, triangle(uplo))}))
    call.finished(TEGULA(hegst)(static_cast<int>(*itype), triangle(uplo), reduced, square(b, n, ldb)));
}

}  // namespace

// clang-format off
#define EXPORT(p, T) \
  EXPORT_LAPACK(p##trd_, (Letter uplo, Given n, T* a, Given lda, Real<T>* d, Real<T>* e, T* tau, T* work, \
                Given lwork, Integer* info), hetrd, uplo, n, a, lda, d, e, tau, work, lwork) \
  EXPORT_LAPACK(p##gst_, (Given itype, Letter uplo, Given n, T* a, Given lda, const T* b, Given ldb, \
                Integer* info), hegst, itype, uplo, n, a, lda, b, ldb)
// clang-format on

EXPORT(ssy, float)
EXPORT(dsy, double)
EXPORT(che, ComplexFloat)
EXPORT(zhe, ComplexDouble)

}  // namespace tegula::lapack
