// geqrf, unmqr and ungqr.
#include "src/bindings/lapack/exports.hpp"
#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

template <Scalar T>
void geqrf(Call& call, In m, In n, T* a, In lda, T* tau, T* work, In lwork) {
  if (!call.takes(work::qr<T>(*m, *n))) return;
  if (!call.accepts({{1, *m >= 0}, {2, *n >= 0}, {4, holds(lda, m)}})) return;
  const Index k = std::min(*m, *n);
  if (!Workspace(work, lwork).suffices(call, 7, *n, {*m > 0 ? *n : 1}) || k == 0) return;
  const tegula_matrix factors = matrix(a, *m, *n, *lda);
  if (call.begin({overwritten(factors), {column(tau, k)}}))
    call.finished(TEGULA(geqrf)(factors, column(tau, k)));
}

template <Scalar T>
void unmqr(Call& call, Letter side, Letter trans, In m, In n, In k, const T* a, In lda, const T* tau, T* c,
           In ldc, T* work, In lwork) {
  const bool is_left = is(side, "L");
  const In order = is_left ? m : n;
  const Index vectors = is_left ? *n : *m;
  if (!call.takes(work::unmqr<T>(*order, *k, vectors))) return;
  if (!call.accepts({{1, is(side, "LR")},
                     {2, is_plain_or_adjoint<T>(trans)},
                     {3, *m >= 0},
                     {4, *n >= 0},
                     {5, *k >= 0 && *k <= *order},
                     {7, holds(lda, order)},
                     {10, holds(ldc, m)}})) {
    return;
  }
  // LAPACK's blocked code keeps a triangular factor of 65 × 64 entries there too.
  if (!Workspace(work, lwork).suffices(call, 12, vectors + 65, {vectors}) || vectors == 0 || *k == 0) return;
  const tegula_matrix product = matrix(c, *m, *n, *ldc);
  if (!call.begin({overwritten(product)})) return;
  call.finished(TEGULA(unmqr)(which_side(side), plain_or_adjoint(trans), matrix(a, *order, *k, *lda),
                              column(tau, *k), product));
}

template <Scalar T>
void ungqr(Call& call, In m, In n, In k, T* a, In lda, const T* tau, T* work, In lwork) {
  if (!call.takes(work::ungqr<T>(*m, *n, *k))) return;
  if (!call.accepts({{1, *m >= 0}, {2, *n >= 0 && *n <= *m}, {3, *k >= 0 && *k <= *n}, {5, holds(lda, m)}}))
    return;
  if (!Workspace(work, lwork).suffices(call, 8, *n, {*n}) || *n == 0) return;
  const tegula_matrix q = matrix(a, *m, *n, *lda);
  if (call.begin({overwritten(q)})) call.finished(TEGULA(ungqr)(*k, q, column(tau, *k)));
}

}  // namespace

// clang-format off
#define EXPORT(p, unitary, T) \
  EXPORT_LAPACK(p##geqrf_, (Given m, Given n, T* a, Given lda, T* tau, T* work, Given lwork, Integer* info), \
                geqrf, m, n, a, lda, tau, work, lwork) \
  EXPORT_LAPACK(unitary##mqr_, (Letter side, Letter trans, Given m, Given n, Given k, const T* a, Given lda, \
                const T* tau, T* c, Given ldc, T* work, Given lwork, Integer* info), \
                unmqr, side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork) \
  EXPORT_LAPACK(unitary##gqr_, (Given m, Given n, Given k, T* a, Given lda, const T* tau, T* work, \
                Given lwork, Integer* info), ungqr, m, n, k, a, lda, tau, work, lwork)
// clang-format on

EXPORT(s, sor, float)
EXPORT(d, dor, double)
EXPORT(c, cun, ComplexFloat)
EXPORT(z, zun, ComplexDouble)

}  // namespace tegula::lapack
