// trsm and trmm of BLAS, and trtrs and trtri of LAPACK.
#include <vector>

#include "src/bindings/lapack/cblas.hpp"
#include "src/bindings/lapack/exports.hpp"

namespace tegula::lapack {
namespace {

enum class Action { solve, multiply };

int diagonal(Letter diag) { return is(diag, "U") ? TEGULA_UNIT : TEGULA_NON_UNIT; }

template <Action action, Scalar T>
void apply(Call& call, Letter side, Letter uplo, Letter trans, Letter diag, In m, In n, const T* alpha,
           const T* a, In lda, T* b, In ldb) {
  const bool is_left = is(side, "L");
  const In order = is_left ? m : n;
  if (!call.takes(work::trsm<T>(*order, is_left ? *n : *m))) return;
  if (!call.accepts({{1, is(side, "LR")},
                     {2, is(uplo, "UL")},
                     {3, is(trans, "NTC")},
                     {4, is(diag, "NU")},
                     {5, *m >= 0},
                     {6, *n >= 0},
                     {9, holds(lda, order)},
                     {11, holds(ldb, m)}})) {
    return;
  }
  const tegula_matrix x = matrix(b, *m, *n, *ldb);
  if (!call.multiplies(x, *alpha != T()) || !call.begin({overwritten(x)})) return;
  const auto routine = action == Action::solve ? TEGULA(trsm) : TEGULA(trmm);
  call.finished(routine(which_side(side), triangle(uplo), operation(trans), diagonal(diag), alpha,
                        square(a, order, lda), x));
}

template <Action action, Scalar T>
void apply_in_c(Call& call, int layout, int side, int uplo, int trans, int diag, In m, In n, Factor<T> alpha,
                const T* a, In lda, T* b, In ldb) {
  const Storage storage(layout);
  apply<action>(call, storage.side(side), storage.uplo(uplo), storage.trans(trans), storage.diag(diag),
                storage.rows(m, n), storage.cols(m, n), address_of(alpha), a, lda, b, ldb);
}

/// If so, `info` gets the place of the first zero on the diagonal.
template <Scalar T>
bool is_singular(Call& call, Letter diag, In n, const T* a, In lda) {
  for (Index i = 0; is(diag, "N") && i < *n && call.info() == 0; ++i) {
    if (a[i + i * *lda] == T()) call.set_info(i + 1);
  }
  return call.info() != 0;
}

template <Scalar T>
tegula_status solve(Letter uplo, int op, Letter diag, const T* a, In lda, const tegula_matrix& x) {
  const T one = 1;
  return TEGULA(trsm)(TEGULA_LEFT, triangle(uplo), op, diagonal(diag), &one, matrix(a, x.rows, x.rows, *lda),
                      x);
}

template <Scalar T>
void trtrs(Call& call, Letter uplo, Letter trans, Letter diag, In n, In nrhs, const T* a, In lda, T* b,
           In ldb) {
  if (!call.takes(work::trsm<T>(*n, *nrhs))) return;
  if (!call.accepts({{1, is(uplo, "UL")},
                     {2, is(trans, "NTC")},
                     {3, is(diag, "NU")},
                     {4, *n >= 0},
                     {5, *nrhs >= 0},
                     {7, holds(lda, n)},
                     {9, holds(ldb, n)}})) {
    return;
  }
  const tegula_matrix x = matrix(b, *n, *nrhs, *ldb);
  if (!is_singular(call, diag, n, a, lda) && call.begin({overwritten(x)}))
    call.finished(solve(uplo, operation(trans), diag, a, lda, x));
}

/// Solves A X = I in a temporary.
template <Scalar T>
void trtri(Call& call, Letter uplo, Letter diag, In n, T* a, In lda) {
  if (!call.takes(work::trtri<T>(*n))) return;
  if (!call.accepts({{1, is(uplo, "UL")}, {2, is(diag, "NU")}, {3, *n >= 0}, {5, holds(lda, n)}})) return;
  if (*n == 0 || is_singular(call, diag, n, a, lda)) return;
  if (!call.begin({overwritten(square(a, n, lda), triangle(uplo))})) return;
  const Index order = *n;
  std::vector<T> inverse(order * order);
  for (Index i = 0; i < order; ++i) inverse[i + i * order] = 1;
  if (!call.finished(solve(uplo, TEGULA_NONE, diag, a, lda, square(inverse.data(), n, n)))) return;
  // Through the zeros of I, NaN and infinity reach entries that LAPACK leaves finite.
  if (!std::ranges::all_of(inverse, is_finite<T>) && call.steps_aside(Verdict::unsuited)) return;
  const bool is_lower = is(uplo, "L");
  const Index skipped = is(diag, "U") ? 1 : 0;
  for (Index j = 0; j < order; ++j) {
    const Index first = is_lower ? j + skipped : 0;
    const Index end = is_lower ? order : j + 1 - skipped;
    std::copy_n(inverse.data() + first + j * order, end - first, a + first + j * *lda);
  }
}

}  // namespace

// clang-format off
#define EXPORT_ACTION(name, T, action) \
  EXPORT_BLAS(name##_, (Letter side, Letter uplo, Letter trans, Letter diag, Given m, Given n, \
              const T* alpha, const T* a, Given lda, T* b, Given ldb), \
              apply<Action::action>, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb) \
  EXPORT_CBLAS(cblas_##name, (int layout, int side, int uplo, int trans, int diag, Count m, Count n, \
               Factor<T> alpha, const T* a, Count lda, T* b, Count ldb), \
               apply_in_c<Action::action>, layout, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb)

#define EXPORT(p, T) \
  EXPORT_ACTION(p##trsm, T, solve) \
  EXPORT_ACTION(p##trmm, T, multiply) \
  EXPORT_LAPACK(p##trtrs_, (Letter uplo, Letter trans, Letter diag, Given n, Given nrhs, const T* a, \
                Given lda, T* b, Given ldb, Integer* info), \
                trtrs, uplo, trans, diag, n, nrhs, a, lda, b, ldb) \
  EXPORT_LAPACK(p##trtri_, (Letter uplo, Letter diag, Given n, T* a, Given lda, Integer* info), \
                trtri, uplo, diag, n, a, lda)
// clang-format on

EXPORT(s, float)
EXPORT(d, double)
EXPORT(c, ComplexFloat)
EXPORT(z, ComplexDouble)

}  // namespace tegula::lapack
