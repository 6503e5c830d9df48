// heev, heevd, hegv and hegvd, which find all eigenvalues and leave the vectors in A.
#include "src/bindings/lapack/eigenproblem.hpp"
#include "src/bindings/lapack/exports.hpp"
#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

template <Scalar T>
Sizes qr_iteration_sizes(Index n) {
  return {(is_complex<T> ? 2 : 3) * n - 1};
}

template <Scalar T>
Sizes divide_and_conquer_sizes(Letter jobz, Index n) {
  const Index square = squared(n);
  if (n <= 1) return {};
  if (is(jobz, "N")) return {is_complex<T> ? n + 1 : 2 * n + 1, n};
  return {is_complex<T> ? 2 * n + square : 1 + 6 * n + 2 * square, 1 + 5 * n + 2 * square, 3 + 5 * n};
}

template <Scalar T>
void solve(Call& call, const Eigenproblem<T>& p, const Workspace<T>& workspace, Sizes least) {
  if (!call.takes(work::eigen<T>(*p.n, p.wants_vectors()))) return;
  const bool has_b = p.has_b();
  const Index shift = has_b ? 1 : 0;
  if (call.accepts({{1, !has_b || is_pencil(p.itype)},
                    {1 + shift, is(p.jobz, "NV")},
                    {2 + shift, is(p.uplo, "UL")},
                    {3 + shift, *p.n >= 0},
                    {5 + shift, holds(p.lda, p.n)},
                    {8, !has_b || holds(p.ldb, p.n)}}) &&
      workspace.suffices(call, has_b ? 11 : 8, *p.n, least)) {
    const tegula_matrix vectors = square(p.a, p.n, p.lda);
    if (p.begin(call, vectors)) p.solve(call, vectors, vectors);
  }
}

template <Scalar T>
void heev(Call& call, Letter jobz, Letter uplo, In n, T* a, In lda, Real<T>* w, T* work, In lwork, auto*...) {
  solve<T>(call, {jobz, uplo, n, a, lda, w}, {work, lwork}, qr_iteration_sizes<T>(*n));
}

template <Scalar T>
void heevd(Call& call, Letter jobz, Letter uplo, In n, T* a, In lda, Real<T>* w, auto... work) {
  solve<T>(call, {jobz, uplo, n, a, lda, w}, {work...}, divide_and_conquer_sizes<T>(jobz, *n));
}

template <Scalar T>
void hegv(Call& call, In itype, Letter jobz, Letter uplo, In n, T* a, In lda, T* b, In ldb, Real<T>* w,
          T* work, In lwork, auto*...) {
  solve<T>(call, {jobz, uplo, n, a, lda, w, itype, b, ldb}, {work, lwork}, qr_iteration_sizes<T>(*n));
}

template <Scalar T>
void hegvd(Call& call, In itype, Letter jobz, Letter uplo, In n, T* a, In lda, T* b, In ldb, Real<T>* w,
           auto... work) {
  solve<T>(call, {jobz, uplo, n, a, lda, w, itype, b, ldb}, {work...}, divide_and_conquer_sizes<T>(jobz, *n));
}

}  // namespace

// clang-format off
#define STANDARD(T) Letter jobz, Letter uplo, Given n, T* a, Given lda, Real<T>* w, T* work, Given lwork
#define GENERALIZED(T) Given itype, Letter jobz, Letter uplo, Given n, T* a, Given lda, T* b, Given ldb, \
                       Real<T>* w, T* work, Given lwork

#define EXPORT_REAL(p, T) \
  EXPORT_LAPACK(p##syev_, (STANDARD(T), Integer* info), heev, jobz, uplo, n, a, lda, w, work, lwork) \
  EXPORT_LAPACK(p##syevd_, (STANDARD(T), Integer* iwork, Given liwork, Integer* info), \
                heevd, jobz, uplo, n, a, lda, w, work, lwork, iwork, liwork) \
  EXPORT_LAPACK(p##sygv_, (GENERALIZED(T), Integer* info), \
                hegv, itype, jobz, uplo, n, a, lda, b, ldb, w, work, lwork) \
  EXPORT_LAPACK(p##sygvd_, (GENERALIZED(T), Integer* iwork, Given liwork, Integer* info), \
                hegvd, itype, jobz, uplo, n, a, lda, b, ldb, w, work, lwork, iwork, liwork)

#define EXPORT_COMPLEX(p, T) \
  EXPORT_LAPACK(p##heev_, (STANDARD(T), void* rwork, Integer* info), \
                heev, jobz, uplo, n, a, lda, w, work, lwork, rwork) \
  EXPORT_LAPACK(p##heevd_, (STANDARD(T), Real<T>* rwork, Given lrwork, Integer* iwork, Given liwork, \
                Integer* info), heevd, jobz, uplo, n, a, lda, w, work, lwork, rwork, lrwork, iwork, liwork) \
  EXPORT_LAPACK(p##hegv_, (GENERALIZED(T), void* rwork, Integer* info), \
                hegv, itype, jobz, uplo, n, a, lda, b, ldb, w, work, lwork, rwork) \
  EXPORT_LAPACK(p##hegvd_, (GENERALIZED(T), Real<T>* rwork, Given lrwork, Integer* iwork, Given liwork, \
                Integer* info), \
                hegvd, itype, jobz, uplo, n, a, lda, b, ldb, w, work, lwork, rwork, lrwork, iwork, liwork)
// clang-format on

EXPORT_REAL(s, float)
EXPORT_REAL(d, double)
EXPORT_COMPLEX(c, ComplexFloat)
EXPORT_COMPLEX(z, ComplexDouble)

}  // namespace tegula::lapack
