// gels.
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "src/bindings/lapack/exports.hpp"
#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

/// The largest real or imaginary part of each of A's columns, or of each row. NaN and infinity do not count.
template <Scalar T>
std::vector<Real<T>> largest_entries(const T* a, Index rows, Index cols, Index ld, bool of_rows) {
  const auto larger = [](Real<T> size, T entry) {
    const Real<T> part = std::max(std::abs(std::real(entry)), std::abs(std::imag(entry)));
    return part > size && is_finite(entry) ? part : size;
  };
  std::vector<Real<T>> sizes(of_rows ? rows : cols);
  for (Index j = 0; j < cols; ++j) {
    const T* const column = a + j * ld;
    if (of_rows) {
      std::transform(sizes.begin(), sizes.end(), column, sizes.begin(), larger);
    } else {
      sizes[j] = std::accumulate(column, column + rows, Real<T>{0}, larger);
    }
  }
  return sizes;
}

/// Whether the length of a column might overflow, or X even for a condition number far below the square root
/// of the largest number. Tegula then gives no X at all, and LAPACK all that can be represented.
template <std::floating_point R>
bool nears_overflow(const std::vector<R>& sizes_of_a, const std::vector<R>& sizes_of_b, Index length) {
  constexpr R most = std::numeric_limits<R>::max();
  const R limit = most / (2 * std::sqrt(static_cast<R>(length)));
  const R b = std::ranges::max(sizes_of_b);
  return b > limit || std::ranges::any_of(
                          sizes_of_a, [&](R a) { return a > limit || (a > 0 && b / a > std::sqrt(most)); });
}

/// Tegula solves for no column of B if one is not finite, and LAPACK solves for the others. So zeros stand in
/// for NaN and infinity in B's first `given` rows, which are put back afterwards.
template <Scalar T>
tegula_status solve(int op, const tegula_matrix& a, const tegula_matrix& b, Index given) {
  std::vector<std::pair<T*, T>> hidden;
  for (Index j = 0; j < b.cols; ++j) {
    for (T& entry : std::span(static_cast<T*>(b.data) + j * b.ld, given)) {
      if (!is_finite(entry)) hidden.emplace_back(&entry, entry);
    }
  }
  for (const auto& [place, entry] : hidden) *place = 0;
  constexpr double tolerance = 0;
  const tegula_status status = TEGULA(gels)(op, a, b, &tolerance);
  for (const auto& [place, entry] : hidden) *place = entry;
  return status;
}

template <Scalar T>
void gels(Call& call, Letter trans, In m, In n, In nrhs, T* a, In lda, T* b, In ldb, T* work, In lwork) {
  if (!call.takes(work::qr<T>(*m, *n, *nrhs))) return;
  if (!call.accepts({{1, is_plain_or_adjoint<T>(trans)},
                     {2, *m >= 0},
                     {3, *n >= 0},
                     {4, *nrhs >= 0},
                     {6, holds(lda, m)},
                     {8, holds(ldb, m) && holds(ldb, n)}})) {
    return;
  }
  const Index k = std::min(*m, *n);
  const Index rows = std::max(*m, *n);
  const Index width = std::max<Index>(k, *nrhs);
  if (!Workspace(work, lwork).suffices(call, 10, width, {k + width}) || *nrhs == 0) return;

  if (!has_entry(a, *m, *n, *lda, [](T entry) { return entry != T(); })) {
    for (Index j = 0; j < *nrhs; ++j) std::fill_n(b + j * *ldb, rows, T());
    return;
  }
  const tegula_matrix factors = matrix(a, *m, *n, *lda);
  const tegula_matrix both = matrix(b, rows, *nrhs, *ldb);
  const Index given = is(trans, "N") ? *m : *n;
  if (!call.begin({overwritten(factors), overwritten(both)})) return;
  const bool is_extreme = nears_overflow(largest_entries(a, *m, *n, *lda, *m < *n),
                                         largest_entries(b, given, *nrhs, *ldb, false), rows);
  if (is_extreme && call.steps_aside(Verdict::unsuited)) return;
  const tegula_status status = solve<T>(plain_or_adjoint(trans), factors, both, given);
  if (!call.finished(status) || status == TEGULA_RANK_DEFICIENT) return;
  // LAPACK's gels has no `info` for NaN, and passes it on.
  call.set_info(0);
  for (Index j = 0; j < *nrhs; ++j) {
    T* const x = b + j * *ldb;
    if (status == TEGULA_NOT_FINITE || !std::all_of(x, x + rows, is_finite<T>)) fill_with_nan(x, rows);
  }
}

}  // namespace

// clang-format off
#define EXPORT(p, T) \
  EXPORT_LAPACK(p##gels_, (Letter trans, Given m, Given n, Given nrhs, T* a, Given lda, T* b, Given ldb, \
                T* work, Given lwork, Integer* info), gels, trans, m, n, nrhs, a, lda, b, ldb, work, lwork)
// clang-format on

EXPORT(s, float)
EXPORT(d, double)
EXPORT(c, ComplexFloat)
EXPORT(z, ComplexDouble)

}  // namespace tegula::lapack
