// gesvd and gesdd.
#include <vector>

#include "src/bindings/lapack/exports.hpp"
#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

constexpr Index no_convergence = 1;

/// The one solver behind both, with gesvd's jobs.
template <Scalar T>
struct Decomposition {
  Letter jobu;
  Letter jobvt;
  In m;
  In n;
  T* a;
  In lda;
  Real<T>* s;
  T* u;
  In ldu;
  T* vt;
  In ldvt;

  Index shorter() const { return std::min(*m, *n); }
  Index longer() const { return std::max(*m, *n); }
  Work effort() const { return work::svd<T>(*m, *n, !is(jobu, "N") || !is(jobvt, "N")); }

  bool holds_u() const { return *ldu >= 1 && (!is(jobu, "AS") || *ldu >= *m); }
  bool holds_vt() const { return *ldvt >= 1 && (!is(jobvt, "AS") || *ldvt >= vectors(jobvt, n)); }

  /// With NaN in A, `info` is `info_for_nan`.
  void solve(Call& call, Index info_for_nan) const {
    tegula_matrix left = matrix(u, *m, vectors(jobu, m), *ldu);
    tegula_matrix right = matrix(vt, vectors(jobvt, n), *n, *ldvt);
    const tegula_matrix values = column(s, shorter());
    const std::initializer_list<Output> outputs{{values}, place_of(jobu, left), place_of(jobvt, right)};
    if (!call.begin(outputs)) return;
    // Vectors that are to replace A wait here, since Tegula's outputs must not overlap it.
    tegula_matrix& replacing = is(jobu, "O") ? left : right;
    std::vector<T> waiting;
    if (is(jobu, "O") || is(jobvt, "O")) {
      waiting.resize(replacing.rows * replacing.cols);
      replacing = matrix(waiting.data(), replacing.rows, replacing.cols, replacing.rows);
    }
    const tegula_status status = TEGULA(gesvd)(
        matrix(a, *m, *n, *lda), values, is(jobu, "N") ? nullptr : &left, is(jobvt, "N") ? nullptr : &right);
    if (!call.finished(status)) return;
    if (status == TEGULA_NOT_FINITE &&
        has_entry(a, *m, *n, *lda, [](T entry) { return !is_finite(entry); })) {
      const auto is_nan = [](T entry) {
        return std::isnan(std::real(entry)) || std::isnan(std::imag(entry));
      };
      call.set_info(has_entry(a, *m, *n, *lda, is_nan) ? info_for_nan : no_convergence);
      for (const Output& output : outputs) output.fill_with_nan();
      return;
    }
    call.set_info(0);  // also if a singular value has overflowed
    for (Index j = 0; !waiting.empty() && j < replacing.cols; ++j)
      std::copy_n(&waiting[j * replacing.rows], replacing.rows, a + j * *lda);
  }

 private:
  Index vectors(Letter job, In all) const { return is(job, "A") ? *all : shorter(); }

  /// Where the caller will look for the vectors of one side.
  Output place_of(Letter job, const tegula_matrix& side) const {
    if (is(job, "N")) return {};
    return {is(job, "O") ? matrix(a, side.rows, side.cols, *lda) : side};
  }
};

// What LAPACK needs depends on the path that it takes for a shape. We insist on the need of its most frugal
// path, and answer a query with what serves them all.
struct Needs {
  Index least;
  Index ample;
};

template <Scalar T>
Needs qr_iteration_needs(Index shorter, Index longer) {
  if (is_complex<T>) return {3 * shorter, 2 * shorter + longer};
  return {5 * shorter, 3 * shorter + longer};
}

template <Scalar T>
Needs divide_and_conquer_needs(Letter jobz, Index shorter, Index longer) {
  const Index square = is(jobz, "N") ? 0 : squared(shorter);
  const Index for_a = is(jobz, "O") ? square : 0;
  if (is_complex<T>) return {for_a + 3 * shorter, for_a + square + 2 * shorter + longer};
  return {for_a + 3 * square + (is(jobz, "N") ? 8 : 7) * shorter, for_a + 4 * square + 9 * shorter + longer};
}

template <Scalar T>
void gesvd(Call& call, Letter jobu, Letter jobvt, In m, In n, T* a, In lda, Real<T>* s, T* u, In ldu, T* vt,
           In ldvt, T* work, In lwork, auto*...) {
  const Decomposition<T> d{jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt};
  if (!call.takes(d.effort())) return;
  if (!call.accepts({{1, is(jobu, "ASON")},
                     {2, is(jobvt, is(jobu, "O") ? "ASN" : "ASON")},
                     {3, *m >= 0},
                     {4, *n >= 0},
                     {6, holds(lda, m)},
                     {9, d.holds_u()},
                     {11, d.holds_vt()}})) {
    return;
  }
  const auto [least, ample] = qr_iteration_needs<T>(d.shorter(), d.longer());
  if (Workspace(work, lwork).suffices(call, 13, 2 * d.shorter(), {least}, ample) && d.shorter() > 0)
    d.solve(call, no_convergence);
}

template <Scalar T>
void gesdd(Call& call, Letter jobz, In m, In n, T* a, In lda, Real<T>* s, T* u, In ldu, T* vt, In ldvt,
           T* work, In lwork, auto*...) {
  // With 'O', the vectors of the longer side replace A, and the others are all computed.
  const bool replaces = is(jobz, "O");
  const Letter jobu = replaces && *m < *n ? "A" : jobz;
  const Letter jobvt = replaces && *m >= *n ? "A" : jobz;
  const Decomposition<T> d{jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt};
  if (!call.takes(d.effort())) return;
  if (!call.accepts({{1, is(jobz, "ASON")},
                     {2, *m >= 0},
                     {3, *n >= 0},
                     {5, holds(lda, m)},
                     {8, d.holds_u()},
                     {10, d.holds_vt()}})) {
    return;
  }
  const auto [least, ample] = divide_and_conquer_needs<T>(jobz, d.shorter(), d.longer());
  if (!Workspace(work, lwork).suffices(call, 12, 2 * d.shorter(), {least}, ample) || d.shorter() == 0) return;
  // LAPACK's gesdd counts NaN, but not infinity, as an illegal A, without telling xerbla.
  d.solve(call, -4);
}

}  // namespace

// clang-format off
#define PARAMETERS(T) Given m, Given n, T* a, Given lda, Real<T>* s, T* u, Given ldu, T* vt, Given ldvt, \
                      T* work, Given lwork
#define ARGUMENTS m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork

#define EXPORT_REAL(p, T) \
  EXPORT_LAPACK(p##gesvd_, (Letter jobu, Letter jobvt, PARAMETERS(T), Integer* info), \
                gesvd, jobu, jobvt, ARGUMENTS) \
  EXPORT_LAPACK(p##gesdd_, (Letter jobz, PARAMETERS(T), void* iwork, Integer* info), \
                gesdd, jobz, ARGUMENTS, iwork)

#define EXPORT_COMPLEX(p, T) \
  EXPORT_LAPACK(p##gesvd_, (Letter jobu, Letter jobvt, PARAMETERS(T), void* rwork, Integer* info), \
                gesvd, jobu, jobvt, ARGUMENTS, rwork) \
  EXPORT_LAPACK(p##gesdd_, (Letter jobz, PARAMETERS(T), void* rwork, void* iwork, Integer* info), \
                gesdd, jobz, ARGUMENTS, rwork, iwork)
// clang-format on

EXPORT_REAL(s, float)
EXPORT_REAL(d, double)
EXPORT_COMPLEX(c, ComplexFloat)
EXPORT_COMPLEX(z, ComplexDouble)

}  // namespace tegula::lapack
