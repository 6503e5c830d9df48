// getrf, getrs, gesv and getri.
#include <vector>

#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

template <Scalar T>
void getrf(Call& call, In m, In n, T* a, In lda, Int* ipiv) {
  if (!call.takes(std::min(*m, *n) >= large_system)) return;
  if (!call.accepts({{1, *m >= 0}, {2, *n >= 0}, {4, holds(lda, m)}})) return;
  std::vector<Index> pivots(std::min(*m, *n));
  if (call.finished(TEGULA(getrf)(matrix(a, *m, *n, *lda), pivots.data()))) std::ranges::copy(pivots, ipiv);
}

template <Scalar T>
void getrs(Call& call, Letter trans, In n, In nrhs, const T* a, In lda, In ipiv, T* b, In ldb) {
  if (!call.takes(*n >= large_system && *nrhs >= many_columns)) return;
  if (!call.accepts(
          {{1, is(trans, "NTC")}, {2, *n >= 0}, {3, *nrhs >= 0}, {5, holds(lda, n)}, {8, holds(ldb, n)}})) {
    return;
  }
  const int transposed = is(trans, "T") ? TEGULA_TRANSPOSE : TEGULA_ADJOINT;
  const std::vector<Index> pivots(ipiv, ipiv + *n);
  call.finished(TEGULA(getrs)(is(trans, "N") ? TEGULA_NONE : transposed, square(a, n, lda), pivots.data(),
                              matrix(b, *n, *nrhs, *ldb)));
}

template <Scalar T>
void gesv(Call& call, In n, In nrhs, T* a, In lda, Int* ipiv, T* b, In ldb) {
  if (!call.takes(*n >= large_system)) return;
  if (!call.accepts({{1, *n >= 0}, {2, *nrhs >= 0}, {4, holds(lda, n)}, {7, holds(ldb, n)}})) return;
  std::vector<Index> pivots(*n);
  if (call.finished(TEGULA(gesv)(square(a, n, lda), pivots.data(), matrix(b, *n, *nrhs, *ldb))))
    std::ranges::copy(pivots, ipiv);
}

template <Scalar T>
void getri(Call& call, In n, T* a, In lda, In ipiv, T* work, In lwork) {
  if (!call.takes(*n >= large_system) || !call.accepts({{1, *n >= 0}, {3, holds(lda, n)}})) return;
  if (!Workspace(work, lwork).suffices(call, 6, *n, {*n})) return;
  const std::vector<Index> pivots(ipiv, ipiv + *n);
  call.finished(TEGULA(getri)(square(a, n, lda), pivots.data()));
}

}  // namespace

// clang-format off
#define EXPORT(p, T) \
  LAPACK_ROUTINE p##getrf_(In m, In n, T* a, In lda, Int* ipiv, Int* info) \
    SERVE_BY(getrf, m, n, a, lda, ipiv) \
  LAPACK_ROUTINE p##getrs_(Letter trans, In n, In nrhs, const T* a, In lda, In ipiv, T* b, In ldb, Int* info) \
    SERVE_BY(getrs, trans, n, nrhs, a, lda, ipiv, b, ldb) \
  LAPACK_ROUTINE p##gesv_(In n, In nrhs, T* a, In lda, Int* ipiv, T* b, In ldb, Int* info) \
    SERVE_BY(gesv, n, nrhs, a, lda, ipiv, b, ldb) \
  LAPACK_ROUTINE p##getri_(In n, T* a, In lda, In ipiv, T* work, In lwork, Int* info) \
    SERVE_BY(getri, n, a, lda, ipiv, work, lwork)
// clang-format on

EXPORT(s, float)
EXPORT(d, double)
EXPORT(c, ComplexFloat)
EXPORT(z, ComplexDouble)

}  // namespace tegula::lapack
