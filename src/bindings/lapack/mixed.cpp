// dsgesv, zcgesv, dsposv and zcposv.
#include <vector>

#include "src/bindings/lapack/exports.hpp"
#include "src/bindings/lapack/pivots.hpp"

namespace tegula::lapack {
namespace {

/// LAPACK's `iter`. Its -1 is for a return to double precision for the implementation's own reasons.
Index iterations(tegula_refinement how) {
  return how.method == TEGULA_DOUBLE_PRECISION ? -1 : how.iterations;
}

/// A positive `iter` promises a residual below √n ε‖A‖‖x‖. Up to this order that bound lies within the
/// rounding of the residual itself, for which Tegula's allows 4 ε more, so these systems are solved in double
/// precision.
constexpr Index tiny = 16;

template <Scalar T>
void copy(In n, In nrhs, const T* b, In ldb, T* x, In ldx) {
  for (Index j = 0; j < *nrhs; ++j) std::copy_n(b + j * *ldb, *n, x + j * *ldx);
}

/// `rest` is the workspaces, and then `iter`.
template <Scalar T>
void gesv(Call& call, In n, In nrhs, T* a, In lda, Out ipiv, const T* b, In ldb, T* x, In ldx, auto... rest) {
  if (!call.takes(work::lu<T>(*n, *n, *nrhs))) return;
  const Out iter = last(rest...);
  iter.set(0);
  if (!call.accepts(
          {{1, *n >= 0}, {2, *nrhs >= 0}, {4, holds(lda, n)}, {7, holds(ldb, n)}, {9, holds(ldx, n)}})) {
    return;
  }
  const tegula_matrix solution = matrix(x, *n, *nrhs, *ldx);
  iter.set(-1);
  write_idle_pivots(*n, ipiv);
  if (!call.begin({overwritten(square(a, n, lda)), {solution}})) return;
  std::vector<Index> pivots(*n);
  tegula_refinement how{TEGULA_DOUBLE_PRECISION, 0};
  if (*n <= tiny) copy(n, nrhs, b, ldb, x, ldx);
  const tegula_status status = *n <= tiny ? TEGULA(gesv)(square(a, n, lda), pivots.data(), solution)
                                          : TEGULA(gesv_mixed)(square(a, n, lda), pivots.data(),
                                                               matrix(b, *n, *nrhs, *ldb), solution, &how);
  if (!call.finished(status)) return;
  write_pivots(pivots, ipiv);
  iter.set(iterations(how));
}

template <Scalar T>
void posv(Call& call, Letter uplo, In n, In nrhs, T* a, In lda, const T* b, In ldb, T* x, In ldx,
          auto... rest) {
  if (!call.takes(work::cholesky<T>(*n, *nrhs))) return;
  const Out iter = last(rest...);
  iter.set(0);
  if (!call.accepts({{1, is(uplo, "UL")},
                     {2, *n >= 0},
                     {3, *nrhs >= 0},
                     {5, holds(lda, n)},
                     {7, holds(ldb, n)},
                     {9, holds(ldx, n)}})) {
    return;
  }
  const tegula_matrix solution = matrix(x, *n, *nrhs, *ldx);
  iter.set(-1);
  if (!call.begin({overwritten(square(a, n, lda), triangle(uplo)), {solution}})) return;
  tegula_refinement how{TEGULA_DOUBLE_PRECISION, 0};
  if (*n <= tiny) copy(n, nrhs, b, ldb, x, ldx);
  const tegula_status status = *n <= tiny ? TEGULA(posv)(triangle(uplo), square(a, n, lda), solution)
                                          : TEGULA(posv_mixed)(triangle(uplo), square(a, n, lda),
                                                               matrix(b, *n, *nrhs, *ldb), solution, &how);
  if (call.finished(status)) iter.set(iterations(how));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names
// clang-format off
EXPORT_LAPACK(dsgesv_, (Given n, Given nrhs, double* a, Given lda, Integer* ipiv, const double* b,
              Given ldb, double* x, Given ldx, void* work, void* swork, Integer* iter, Integer* info),
              gesv, n, nrhs, a, lda, ipiv, b, ldb, x, ldx, work, swork, iter)
EXPORT_LAPACK(zcgesv_, (Given n, Given nrhs, ComplexDouble* a, Given lda, Integer* ipiv,
              const ComplexDouble* b, Given ldb, ComplexDouble* x, Given ldx, void* work, void* swork,
              void* rwork, Integer* iter, Integer* info),
              gesv, n, nrhs, a, lda, ipiv, b, ldb, x, ldx, work, swork, rwork, iter)
EXPORT_LAPACK(dsposv_, (Letter uplo, Given n, Given nrhs, double* a, Given lda, const double* b, Given ldb,
              double* x, Given ldx, void* work, void* swork, Integer* iter, Integer* info),
              posv, uplo, n, nrhs, a, lda, b, ldb, x, ldx, work, swork, iter)
EXPORT_LAPACK(zcposv_, (Letter uplo, Given n, Given nrhs, ComplexDouble* a, Given lda,
              const ComplexDouble* b, Given ldb, ComplexDouble* x, Given ldx, void* work, void* swork,
              void* rwork, Integer* iter, Integer* info),
              posv, uplo, n, nrhs, a, lda, b, ldb, x, ldx, work, swork, rwork, iter)
// clang-format on
// NOLINTEND(readability-identifier-naming)

}  // namespace tegula::lapack
