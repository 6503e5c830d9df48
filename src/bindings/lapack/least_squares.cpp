// gels.
#include <span>
#include <utility>
#include <vector>

#include "src/bindings/lapack/workspace.hpp"

namespace tegula::lapack {
namespace {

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
  if (!call.takes(is_large_qr(*m, *n))) return;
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
  const tegula_status status = solve<T>(plain_or_adjoint(trans), matrix(a, *m, *n, *lda),
                                        matrix(b, rows, *nrhs, *ldb), is(trans, "N") ? *m : *n);
  if (!call.finished(status) || status == TEGULA_RANK_DEFICIENT) return;
  // LAPACK's has no `info` for NaN, and passes it on.
  call.set_info(0);
  for (Index j = 0; j < *nrhs; ++j) {
    T* const x = b + j * *ldb;
    if (status == TEGULA_NOT_FINITE || !std::all_of(x, x + rows, is_finite<T>)) fill_with_nan(x, rows);
  }
}

}  // namespace

// clang-format off
#define EXPORT(p, T) \
  LAPACK_ROUTINE p##gels_(Letter trans, In m, In n, In nrhs, T* a, In lda, T* b, In ldb, T* work, In lwork, \
                          Int* info) \
    SERVE_BY(gels, trans, m, n, nrhs, a, lda, b, ldb, work, lwork)
// clang-format on

EXPORT(s, float)
EXPORT(d, double)
EXPORT(c, ComplexFloat)
EXPORT(z, ComplexDouble)

}  // namespace tegula::lapack
