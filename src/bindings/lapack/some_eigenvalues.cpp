// heevx, heevr and hegvx, which find a subset of the eigenvalues. `abstol` is not used: each comes as
// accurate as Tegula can make it.
#include <memory>
#include <optional>

#include "src/bindings/lapack/eigenproblem.hpp"
#include "src/bindings/lapack/exports.hpp"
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
  Out m;
  T* z;
  In ldz;
};

/// True if the routine is to go on.
template <Scalar T>
bool accepts(Call& call, const Eigenproblem<T>& p, const Subset<T>& s) {
  if (!call.takes(work::eigen<T>(*p.n, p.wants_vectors() && is(s.range, "A")))) return false;
  const Index n = *p.n;
  const bool has_b = p.has_b();
  const Index before_b = has_b ? 1 : 0;
  const Index after_b = has_b ? 3 : 0;
  const bool by_index = is(s.range, "I");
  return call.accepts({{1, !has_b || is_pencil(p.itype)},
                       {1 + before_b, is(p.jobz, "NV")},
                       {2 + before_b, is(s.range, "AVI")},
                       {3 + before_b, is(p.uplo, "UL")},
                       {4 + before_b, n >= 0},
                       {6 + before_b, holds(p.lda, p.n)},
                       {9, !has_b || holds(p.ldb, p.n)},
                       {8 + after_b, !is(s.range, "V") || n == 0 || *s.vl < *s.vu},
                       {9 + after_b, !by_index || (*s.il >= 1 && *s.il <= std::max<Index>(1, n))},
                       {10 + after_b, !by_index || (*s.iu >= std::min(n, *s.il) && *s.iu <= n)},
                       {15 + after_b, *s.ldz >= (p.wants_vectors() ? std::max<Index>(1, n) : 1)}});
}

/// How many eigenvalues there are if there is no result, so that the caller sees NaN rather than none. For an
/// interval, Z is only sure to have one column.
template <Scalar T>
Index expected_count(Index n, const Subset<T>& s) {
  if (n == 0 || is(s.range, "A")) return n;
  return is(s.range, "I") ? *s.iu - *s.il + 1 : 1;
}

/// True if there is a result, though perhaps that B is not positive definite.
template <Scalar T>
bool solve(Call& call, const Eigenproblem<T>& p, const Subset<T>& s) {
  const Index n = *p.n;
  s.m.set(expected_count(n, s));
  const tegula_matrix z = matrix(s.z, n, *s.m, *s.ldz);
  if (n == 0 || !p.begin(call, z)) return false;
  std::optional<Index> count;
  if (is(s.range, "A")) {
    count = p.solve(call, z, z);
  } else if (is(s.range, "I")) {
    count = p.solve(call, z, z, {TEGULA_BY_INDEX, 0, *s.il - 1, *s.iu, 0, 0});
  } else {
    // Z may have any number of columns that is enough. Of these, only the pages in use are ever touched.
    const Index reals = p.wants_vectors() ? n * n * (is_complex<T> ? 2 : 1) : 0;
    const auto room = std::make_unique_for_overwrite<Real<T>[]>(reals);
    T* const vectors = reinterpret_cast<T*>(room.get());
    count = p.solve(call, z, matrix(vectors, n, n, n), {TEGULA_BY_VALUE, 0, 0, 0, *s.vl, *s.vu});
    for (Index j = 0; p.wants_vectors() && j < count.value_or(0); ++j)
      std::copy_n(vectors + j * n, n, s.z + j * *s.ldz);
  }
  if (count) s.m.set(*count);
  return count.has_value();
}

/// `ifail` lists the vectors that did not converge: none, or as many as `info` says.
template <Scalar T>
void solve_with_ifail(Call& call, const Eigenproblem<T>& p, const Subset<T>& s, Out ifail) {
  for (Index i = 0; p.wants_vectors() && i < expected_count(*p.n, s); ++i) ifail.set(i, 0);
  solve(call, p, s);
  if (!p.wants_vectors()) return;
  const Index failures = call.info() <= *p.n ? call.info() : 0;
  for (Index i = 0; i < std::max(*s.m, failures); ++i) ifail.set(i, i < failures ? i + 1 : 0);
}

/// The first and the last row, from 1, in which a vector is not zero.
template <Scalar T>
void set_support(const T* vector, Index n, Index number, Out isuppz) {
  Index first = 1;
  Index last = n;
  while (first < last && vector[first - 1] == T()) ++first;
  while (last > first && vector[last - 1] == T()) --last;
  isuppz.set(2 * number, first);
  isuppz.set(2 * number + 1, last);
}

/// `rest` is the other workspaces, and then `ifail`.
template <Scalar T>
void heevx(Call& call, Letter jobz, Letter range, Letter uplo, In n, T* a, In lda, const Real<T>* vl,
           const Real<T>* vu, In il, In iu, const void*, Out m, Real<T>* w, T* z, In ldz, T* work, In lwork,
           auto... rest) {
  const Eigenproblem<T> problem{jobz, uplo, n, a, lda, w};
  const Subset<T> subset{range, vl, vu, il, iu, m, z, ldz};
  const Sizes least{*n <= 1 ? 1 : Index{is_complex<T> ? 2 : 8} * *n};
  if (accepts(call, problem, subset) && Workspace(work, lwork).suffices(call, 17, *n, least))
    solve_with_ifail(call, problem, subset, last(rest...));
}

template <Scalar T>
void hegvx(Call& call, In itype, Letter jobz, Letter range, Letter uplo, In n, T* a, In lda, T* b, In ldb,
           const Real<T>* vl, const Real<T>* vu, In il, In iu, const void*, Out m, Real<T>* w, T* z, In ldz,
           T* work, In lwork, auto... rest) {
  const Eigenproblem<T> problem{jobz, uplo, n, a, lda, w, itype, b, ldb};
  const Subset<T> subset{range, vl, vu, il, iu, m, z, ldz};
  const Sizes least{Index{is_complex<T> ? 2 : 8} * *n};
  if (accepts(call, problem, subset) && Workspace(work, lwork).suffices(call, 20, *n, least))
    solve_with_ifail(call, problem, subset, last(rest...));
}

template <Scalar T>
void heevr(Call& call, Letter jobz, Letter range, Letter uplo, In n, T* a, In lda, const Real<T>* vl,
           const Real<T>* vu, In il, In iu, const void*, Out m, Real<T>* w, T* z, In ldz, Out isuppz,
           auto... work) {
  const Eigenproblem<T> problem{jobz, uplo, n, a, lda, w};
  const Subset<T> subset{range, vl, vu, il, iu, m, z, ldz};
  const Index order = *n;
  const Sizes least{(is_complex<T> ? 2 : 26) * order, 24 * order, 10 * order};
  if (!accepts(call, problem, subset) || !Workspace<T>(work...).suffices(call, 18, order, least)) return;
  // LAPACK sets the supports only if all vectors are asked for, and callers may give no room otherwise.
  const bool has_supports =
      problem.wants_vectors() && !is(range, "V") && expected_count(order, subset) == order;
  for (Index i = 0; has_supports && i < 2 * order; ++i) isuppz.set(i, i % 2 == 0 ? 1 : order);
  if (!solve(call, problem, subset) || !has_supports) return;
  for (Index j = 0; j < order; ++j) set_support(z + j * *ldz, order, j, isuppz);
}

}  // namespace

// clang-format off
#define SUBSET(T) const Real<T>* vl, const Real<T>* vu, Given il, Given iu, const void* abstol, Integer* m, \
                  Real<T>* w, T* z, Given ldz
#define STANDARD(T) Letter jobz, Letter range, Letter uplo, Given n, T* a, Given lda, SUBSET(T)
#define GENERALIZED(T) Given itype, Letter jobz, Letter range, Letter uplo, Given n, T* a, Given lda, T* b, \
                       Given ldb, SUBSET(T)
#define STANDARD_NAMES jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w, z, ldz
#define GENERALIZED_NAMES itype, jobz, range, uplo, n, a, lda, b, ldb, vl, vu, il, iu, abstol, m, w, z, ldz

#define EXPORT_REAL(p, T) \
  EXPORT_LAPACK(p##syevx_, (STANDARD(T), T* work, Given lwork, void* iwork, Integer* ifail, Integer* info), \
                heevx, STANDARD_NAMES, work, lwork, iwork, ifail) \
  EXPORT_LAPACK(p##sygvx_, (GENERALIZED(T), T* work, Given lwork, void* iwork, Integer* ifail, \
                Integer* info), hegvx, GENERALIZED_NAMES, work, lwork, iwork, ifail) \
  EXPORT_LAPACK(p##syevr_, (STANDARD(T), Integer* isuppz, T* work, Given lwork, Integer* iwork, \
                Given liwork, Integer* info), heevr, STANDARD_NAMES, isuppz, work, lwork, iwork, liwork)

#define EXPORT_COMPLEX(p, T) \
  EXPORT_LAPACK(p##heevx_, (STANDARD(T), T* work, Given lwork, void* rwork, void* iwork, Integer* ifail, \
                Integer* info), heevx, STANDARD_NAMES, work, lwork, rwork, iwork, ifail) \
  EXPORT_LAPACK(p##hegvx_, (GENERALIZED(T), T* work, Given lwork, void* rwork, void* iwork, Integer* ifail, \
                Integer* info), hegvx, GENERALIZED_NAMES, work, lwork, rwork, iwork, ifail) \
  EXPORT_LAPACK(p##heevr_, (STANDARD(T), Integer* isuppz, T* work, Given lwork, Real<T>* rwork, \
                Given lrwork, Integer* iwork, Given liwork, Integer* info), \
                heevr, STANDARD_NAMES, isuppz, work, lwork, rwork, lrwork, iwork, liwork)
// clang-format on

EXPORT_REAL(s, float)
EXPORT_REAL(d, double)
EXPORT_COMPLEX(c, ComplexFloat)
EXPORT_COMPLEX(z, ComplexDouble)

}  // namespace tegula::lapack
