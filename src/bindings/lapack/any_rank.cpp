// gelsd and gelss.
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "src/bindings/lapack/exports.hpp"
#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

constexpr Index no_convergence = 1;

/// The arguments that both have, in their order.
template <Scalar T>
struct Fit {
  In m;
  In n;
  In nrhs;
  T* a;
  In lda;
  T* b;
  In ldb;
  Real<T>* s;
  Out rank;

  Index shorter() const { return std::min(*m, *n); }
  Index longer() const { return std::max(*m, *n); }

  bool is_accepted(Call& call, bool has_vectors) const {
    return call.takes(work::svd<T>(*m, *n, has_vectors)) &&
           call.accepts({{1, *m >= 0},
                         {2, *n >= 0},
                         {3, *nrhs >= 0},
                         {5, holds(lda, m)},
                         {7, holds(ldb, m) && holds(ldb, n)}});
  }

  /// Whether the least value that counts may be what rounding has left of a zero. The program's own library
  /// then gives the rank that the program is used to.
  bool rounding_decides(Index found) const {
    const double noise = (4 + std::sqrt(longer())) * std::numeric_limits<Real<T>>::epsilon();
    return found > 0 && s[found - 1] <= noise * s[0];
  }

  /// With `keeps_vectors`, the first rows of A get those of Vᴴ.
  void solve(Call& call, double cutoff, bool keeps_vectors) const {
    rank.set(shorter());
    if (shorter() == 0) return;
    const tegula_matrix given = matrix(a, *m, *n, *lda);
    const tegula_matrix both = matrix(b, longer(), *nrhs, *ldb);
    const tegula_matrix values = column(s, shorter());
    const Index rows = keeps_vectors ? shorter() : 0;
    const std::initializer_list<Output> outputs{overwritten(both), {values}, {matrix(a, rows, *n, *lda)}};
    if (!call.begin(outputs)) return;
    // Tegula solves for no column of B if one is not finite, and LAPACK solves for the others.
    if (has_entry(b, *m, *nrhs, *ldb, [](T entry) { return !is_finite(entry); }) &&
        call.steps_aside(Verdict::unsuited))
      return;

    std::vector<T> vectors(rows * *n);
    const tegula_matrix vh = matrix(vectors.data(), rows, *n, rows);
    std::int64_t found = 0;
    tegula_status status = keeps_vectors ? TEGULA(gesvd)(given, values, nullptr, &vh) : TEGULA_SUCCESS;
    std::vector<T> sides(longer() * *nrhs);
    for (Index j = 0; j < *nrhs; ++j) std::copy_n(b + j * *ldb, *m, sides.data() + j * longer());
    const tegula_matrix solution = matrix(sides.data(), longer(), *nrhs, longer());
    if (status == TEGULA_SUCCESS) status = TEGULA(gelsd)(given, solution, &values, &cutoff, &found);
    if (status == TEGULA_SUCCESS && rounding_decides(found) && call.steps_aside(Verdict::unsuited)) return;
    if (!call.finished(status)) return;
    if (status == TEGULA_NOT_FINITE) {
      call.set_info(no_convergence);
      for (const Output& output : outputs) output.fill_with_nan();
      return;
    }
    rank.set(found);
    for (Index j = 0; j < *nrhs; ++j) std::copy_n(sides.data() + j * longer(), longer(), b + j * *ldb);
    for (Index j = 0; j < *n; ++j) std::copy_n(vectors.data() + j * rows, rows, a + j * *lda);
  }
};

/// What LAPACK's gelsd may need, whose divide and conquer ends at this order.
template <Scalar T>
Sizes gelsd_needs(const Fit<T>& fit) {
  constexpr Index leaf = 25;
  const Index k = fit.shorter();
  const Index nrhs = *fit.nrhs;
  const auto levels = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(k / (leaf + 1))));
  const Index tree = (12 + 2 * leaf + 8 * levels) * k + squared(leaf + 1);
  return {.work = (is_complex<T> ? 0 : tree) + (nrhs + 3) * k + fit.longer() + nrhs,
          .rwork = tree + (3 * leaf + 2) * nrhs + *fit.n * (nrhs + 1),
          .iwork = std::max<Index>(1, (3 * levels + 11) * k)};
}

// As for the SVD, we insist only on the need of LAPACK's most frugal path.

template <Scalar T>
void gelsd(Call& call, In m, In n, In nrhs, T* a, In lda, T* b, In ldb, Real<T>* s, const Real<T>* rcond,
           Out rank, T* work, In lwork, auto... more) {
  const Fit<T> fit{m, n, nrhs, a, lda, b, ldb, s, rank};
  if (!fit.is_accepted(call, false)) return;
  const Sizes needs = gelsd_needs(fit);
  const bool suffices =
      Workspace(work, lwork).suffices(call, 12, 2 * fit.shorter(), {2 * fit.shorter()}, needs.work);
  if (call.info() != 0) return;
  last(more...).set(needs.iwork);
  if constexpr (is_complex<T>) *std::get<0>(std::tuple(more...)) = Workspace<T>::rounded_up(needs.rwork);
  if (!suffices) return;
  // LAPACK's takes any value outside this range for the unit roundoff.
  const double cutoff = *rcond;
  fit.solve(call, cutoff > 0 && cutoff < 1 ? cutoff : std::numeric_limits<Real<T>>::epsilon() / 2, false);
}

template <Scalar T>
void gelss(Call& call, In m, In n, In nrhs, T* a, In lda, T* b, In ldb, Real<T>* s, const Real<T>* rcond,
           Out rank, T* work, In lwork, auto*...) {
  const Fit<T> fit{m, n, nrhs, a, lda, b, ldb, s, rank};
  if (!fit.is_accepted(call, true)) return;
  const Index k = fit.shorter();
  const Index ample = 5 * k + std::max(fit.longer(), *nrhs);
  if (Workspace(work, lwork).suffices(call, 12, 2 * k, {(is_complex<T> ? 3 : 5) * k}, ample))
    fit.solve(call, *rcond >= 0 ? *rcond : std::numeric_limits<Real<T>>::epsilon(), true);
}

}  // namespace

// clang-format off
#define PARAMETERS(T) Given m, Given n, Given nrhs, T* a, Given lda, T* b, Given ldb, Real<T>* s, \
                      const Real<T>* rcond, Integer* rank, T* work, Given lwork
#define ARGUMENTS m, n, nrhs, a, lda, b, ldb, s, rcond, rank, work, lwork

#define EXPORT_REAL(p, T) \
  EXPORT_LAPACK(p##gelsd_, (PARAMETERS(T), Integer* iwork, Integer* info), gelsd, ARGUMENTS, iwork) \
  EXPORT_LAPACK(p##gelss_, (PARAMETERS(T), Integer* info), gelss, ARGUMENTS)

#define EXPORT_COMPLEX(p, T) \
  EXPORT_LAPACK(p##gelsd_, (PARAMETERS(T), Real<T>* rwork, Integer* iwork, Integer* info), \
                gelsd, ARGUMENTS, rwork, iwork) \
  EXPORT_LAPACK(p##gelss_, (PARAMETERS(T), void* rwork, Integer* info), gelss, ARGUMENTS, rwork)
// clang-format on

EXPORT_REAL(s, float)
EXPORT_REAL(d, double)
EXPORT_COMPLEX(c, ComplexFloat)
EXPORT_COMPLEX(z, ComplexDouble)

}  // namespace tegula::lapack
