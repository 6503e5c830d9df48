// heevx, heevr and hegvx, which find a subset of the eigenvalues. `abstol` is not used: each comes with an
// error of a few ε‖A‖.
#include <memory>
#include <numeric>

#include "src/bindings/lapack/eigenproblem.hpp"
#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

template <Scalar T>
struct Subset {
  Letter range;
  const Real<T>* vl;
  const Real<T>* vu;
  In il;
  In iu;
  Int* m;
  T* z;
  In ldz;
};

/// True if the routine is to go on.
template <Scalar T>
bool begin(Call& call, const Eigenproblem<T>& p, const Subset<T>& s) {
  if (!call.takes(*p.n >= large_eigenproblem)) return false;
  const Int n = *p.n;
  const bool has_b = p.itype != nullptr;
  const Int before_b = has_b ? 1 : 0;
  const Int after_b = has_b ? 3 : 0;
  const bool by_index = is(s.range, "I");
  return call.accepts({{1, !has_b || is_pencil(p.itype)},
                       {1 + before_b, is(p.jobz, "NV")},
                       {2 + before_b, is(s.range, "AVI")},
                       {3 + before_b, is(p.uplo, "UL")},
                       {4 + before_b, n >= 0},
                       {6 + before_b, holds(p.lda, p.n)},
                       {9, !has_b || holds(p.ldb, p.n)},
                       {8 + after_b, !is(s.range, "V") || n == 0 || *s.vl < *s.vu},
                       {9 + after_b, !by_index || (*s.il >= 1 && *s.il <= std::max(1, n))},
                       {10 + after_b, !by_index || (*s.iu >= std::min(n, *s.il) && *s.iu <= n)},
                       {15 + after_b, *s.ldz >= (p.wants_vectors() ? std::max(1, n) : 1)}});
}

template <Scalar T>
void solve(Call& call, const Eigenproblem<T>& p, const Subset<T>& s) {
  const Index n = *p.n;
  if (n == 0) {
    *s.m = 0;
  } else if (is(s.range, "A")) {
    *s.m = p.solve(call, s.z, n, *s.ldz);
  } else if (is(s.range, "I")) {
    const tegula_eigen_options options{TEGULA_BY_INDEX, 0, *s.il - 1, *s.iu, 0, 0};
    *s.m = p.solve(call, s.z, options.end - options.begin, *s.ldz, options);
  } else {
    // Z may have any number of columns that is enough. Of these, only the pages in use are ever touched.
    const Index reals = p.wants_vectors() ? n * n * (is_complex<T> ? 2 : 1) : 0;
    const auto room = std::make_unique_for_overwrite<Real<T>[]>(reals);
    T* const vectors = reinterpret_cast<T*>(room.get());
    *s.m = p.solve(call, vectors, n, n, {TEGULA_BY_VALUE, 0, 0, 0, *s.vl, *s.vu});
    for (Index j = 0; p.wants_vectors() && j < *s.m; ++j) std::copy_n(vectors + j * n, n, s.z + j * *s.ldz);
  }
}

/// `ifail` lists the vectors that did not converge: none, or as many as `info` says.
template <Scalar T>
void solve_with_ifail(Call& call, const Eigenproblem<T>& p, const Subset<T>& s, Int* ifail) {
  solve(call, p, s);
  if (!p.wants_vectors()) return;
  std::fill_n(ifail, *s.m, 0);
  if (call.info() > 0 && call.info() <= *p.n) std::iota(ifail, ifail + call.info(), 1);
}

/// `rest` is the other workspaces, and then `ifail`.
template <Scalar T>
void heevx(Call& call, Letter jobz, Letter range, Letter uplo, In n, T* a, In lda, const Real<T>* vl,
           const Real<T>* vu, In il, In iu, const void*, Int* m, Real<T>* w, T* z, In ldz, T* work, In lwork,
           auto*... rest) {
  const Eigenproblem<T> problem{jobz, uplo, n, a, lda, w};
  const Subset<T> subset{range, vl, vu, il, iu, m, z, ldz};
  const Sizes least{*n <= 1 ? 1 : Index{is_complex<T> ? 2 : 8} * *n};
  if (begin(call, problem, subset) && Workspace(work, lwork).suffices(call, 17, *n, least))
    solve_with_ifail(call, problem, subset, last(rest...));
}

template <Scalar T>
void hegvx(Call& call, In itype, Letter jobz, Letter range, Letter uplo, In n, T* a, In lda, T* b, In ldb,
           const Real<T>* vl, const Real<T>* vu, In il, In iu, const void*, Int* m, Real<T>* w, T* z, In ldz,
           T* work, In lwork, auto*... rest) {
  const Eigenproblem<T> problem{jobz, uplo, n, a, lda, w, itype, b, ldb};
  const Subset<T> subset{range, vl, vu, il, iu, m, z, ldz};
  const Sizes least{Index{is_complex<T> ? 2 : 8} * *n};
  if (begin(call, problem, subset) && Workspace(work, lwork).suffices(call, 20, *n, least))
    solve_with_ifail(call, problem, subset, last(rest...));
}

template <Scalar T>
void heevr(Call& call, Letter jobz, Letter range, Letter uplo, In n, T* a, In lda, const Real<T>* vl,
           const Real<T>* vu, In il, In iu, const void*, Int* m, Real<T>* w, T* z, In ldz, Int* isuppz,
           auto*... work) {
  const Eigenproblem<T> problem{jobz, uplo, n, a, lda, w};
  const Subset<T> subset{range, vl, vu, il, iu, m, z, ldz};
  const Index order = *n;
  const Sizes least{(is_complex<T> ? 2 : 26) * order, 24 * order, 10 * order};
  if (!begin(call, problem, subset) || !Workspace<T>(work...).suffices(call, 18, order, least)) return;
  solve(call, problem, subset);
  // LAPACK sets the supports only if all vectors are asked for, and callers may give no room otherwise.
  if (!problem.wants_vectors() || is(range, "V") || *m < order) return;
  for (Index j = 0; j < order; ++j) {
    isuppz[2 * j] = 1;
    isuppz[2 * j + 1] = *n;
  }
}

}  // namespace

// clang-format off
#define SUBSET(T) const Real<T>* vl, const Real<T>* vu, In il, In iu, const void* abstol, Int* m, Real<T>* w, \
                  T* z, In ldz
#define STANDARD(T) Letter jobz, Letter range, Letter uplo, In n, T* a, In lda, SUBSET(T)
#define GENERALIZED(T) In itype, Letter jobz, Letter range, Letter uplo, In n, T* a, In lda, T* b, In ldb, \
                       SUBSET(T)
#define STANDARD_NAMES jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w, z, ldz
#define GENERALIZED_NAMES itype, jobz, range, uplo, n, a, lda, b, ldb, vl, vu, il, iu, abstol, m, w, z, ldz

#define EXPORT_REAL(p, T) \
  LAPACK_ROUTINE p##syevx_(STANDARD(T), T* work, In lwork, void* iwork, Int* ifail, Int* info) \
    SERVE_BY(heevx, STANDARD_NAMES, work, lwork, iwork, ifail) \
  LAPACK_ROUTINE p##sygvx_(GENERALIZED(T), T* work, In lwork, void* iwork, Int* ifail, Int* info) \
    SERVE_BY(hegvx, GENERALIZED_NAMES, work, lwork, iwork, ifail) \
  LAPACK_ROUTINE p##syevr_(STANDARD(T), Int* isuppz, T* work, In lwork, Int* iwork, In liwork, Int* info) \
    SERVE_BY(heevr, STANDARD_NAMES, isuppz, work, lwork, iwork, liwork)

#define EXPORT_COMPLEX(p, T) \
  LAPACK_ROUTINE p##heevx_(STANDARD(T), T* work, In lwork, void* rwork, void* iwork, Int* ifail, Int* info) \
    SERVE_BY(heevx, STANDARD_NAMES, work, lwork, rwork, iwork, ifail) \
  LAPACK_ROUTINE p##hegvx_(GENERALIZED(T), T* work, In lwork, void* rwork, void* iwork, Int* ifail, Int* info) \
    SERVE_BY(hegvx, GENERALIZED_NAMES, work, lwork, rwork, iwork, ifail) \
  LAPACK_ROUTINE p##heevr_(STANDARD(T), Int* isuppz, T* work, In lwork, Real<T>* rwork, In lrwork, Int* iwork, \
                           In liwork, Int* info) \
    SERVE_BY(heevr, STANDARD_NAMES, isuppz, work, lwork, rwork, lrwork, iwork, liwork)
// clang-format on

EXPORT_REAL(s, float)
EXPORT_REAL(d, double)
EXPORT_COMPLEX(c, ComplexFloat)
EXPORT_COMPLEX(z, ComplexDouble)

}  // namespace tegula::lapack
