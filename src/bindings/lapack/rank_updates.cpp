// herk, her2k, syrk and syr2k.
#include <vector>

#include "src/bindings/lapack/cblas.hpp"
#include "src/bindings/lapack/exports.hpp"

namespace tegula::lapack {
namespace {

/// A factor that must be real for C to stay Hermitian.
template <Symmetry symmetry, Scalar T>
using Scale = std::conditional_t<symmetry == Symmetry::hermitian, Real<T>, T>;

template <Symmetry symmetry, Scalar T>
constexpr std::string_view legal_trans = !is_complex<T>                    ? "NTC"
                                         : symmetry == Symmetry::hermitian ? "NC"
                                                                           : "NT";

/// What N, T and C become for row-major matrices.
template <Symmetry symmetry, Scalar T>
constexpr std::string_view row_major_trans = !is_complex<T>                    ? "TNN"
                                             : symmetry == Symmetry::hermitian ? "C?N"
                                                                               : "TN?";

/// Tegula has no update of a complex symmetric matrix. So P = alpha op(A) op(B)ᵀ is formed whole, and C's
/// triangle becomes beta C + P, or beta C + P + Pᵀ.
template <Scalar T>
void update_by_product(Call& call, Letter uplo, Letter trans, T alpha, const tegula_matrix& a,
                       const tegula_matrix& b, bool adds_transpose, T beta, const tegula_matrix& c) {
  const Index n = c.rows;
  const T zero;
  std::vector<T> p(n * n);
  const bool is_plain = is(trans, "N");
  if (!call.finished(TEGULA(gemm)(operation(trans), is_plain ? TEGULA_TRANSPOSE : TEGULA_NONE, &alpha, a, b,
                                  &zero, matrix(p.data(), n, n, n)))) {
    return;
  }
  const bool is_lower = is(uplo, "L");
  for (Index j = 0; j < n; ++j) {
    T* const column = static_cast<T*>(c.data) + j * c.ld;
    for (Index i = is_lower ? j : 0; i < (is_lower ? n : j + 1); ++i) {
      const T kept = beta == zero ? zero : beta == T(1) ? column[i] : beta * column[i];
      column[i] = kept + p[i + j * n] + (adds_transpose ? p[j + i * n] : zero);
    }
  }
}

template <Symmetry symmetry, Scalar T>
void herk(Call& call, Letter uplo, Letter trans, In n, In k, const Scale<symmetry, T>* alpha, const T* a,
          In lda, const Scale<symmetry, T>* beta, T* c, In ldc) {
  if (!call.takes(work::herk<T>(*n, *k, 1, symmetry))) return;
  const tegula_matrix factor = before_op(trans, a, *n, *k, *lda);
  if (!call.accepts({{1, is(uplo, "UL")},
                     {2, is(trans, legal_trans<symmetry, T>)},
                     {3, *n >= 0},
                     {4, *k >= 0},
                     {7, holds(factor)},
                     {10, holds(ldc, n)}})) {
    return;
  }
  const tegula_matrix sum = square(c, n, ldc);
  if (!call.multiplies(sum, T(*alpha) != T() && *k > 0)) return;
  if (!call.begin({updated(sum, *beta, triangle(uplo))})) return;
  if constexpr (symmetry == Symmetry::hermitian) {
    call.finished(TEGULA(herk)(triangle(uplo), plain_or_adjoint(trans), *alpha, factor, *beta, sum));
  } else {
    update_by_product(call, uplo, trans, *alpha, factor, factor, false, *beta, sum);
  }
}

template <Symmetry symmetry, Scalar T>
void her2k(Call& call, Letter uplo, Letter trans, In n, In k, const T* alpha, const T* a, In lda, const T* b,
           In ldb, const Scale<symmetry, T>* beta, T* c, In ldc) {
  if (!call.takes(work::herk<T>(*n, *k, 2, symmetry))) return;
  const tegula_matrix one = before_op(trans, a, *n, *k, *lda);
  const tegula_matrix other = before_op(trans, b, *n, *k, *ldb);
  if (!call.accepts({{1, is(uplo, "UL")},
                     {2, is(trans, legal_trans<symmetry, T>)},
                     {3, *n >= 0},
                     {4, *k >= 0},
                     {7, holds(one)},
                     {9, holds(other)},
                     {12, holds(ldc, n)}})) {
    return;
  }
  const tegula_matrix sum = square(c, n, ldc);
  if (!call.multiplies(sum, *alpha != T() && *k > 0)) return;
  if (!call.begin({updated(sum, *beta, triangle(uplo))})) return;
  if constexpr (symmetry == Symmetry::hermitian) {
    call.finished(TEGULA(her2k)(triangle(uplo), plain_or_adjoint(trans), alpha, one, other, *beta, sum));
  } else {
    update_by_product(call, uplo, trans, *alpha, one, other, true, *beta, sum);
  }
}

template <Symmetry symmetry, Scalar T>
void herk_in_c(Call& call, int layout, int uplo, int trans, In n, In k, Factor<Scale<symmetry, T>> alpha,
               const T* a, In lda, Factor<Scale<symmetry, T>> beta, T* c, In ldc) {
  const Storage storage(layout);
  herk<symmetry>(call, storage.uplo(uplo), storage.trans(trans, row_major_trans<symmetry, T>), n, k,
                 address_of(alpha), a, lda, address_of(beta), c, ldc);
}

template <Symmetry symmetry, Scalar T>
void her2k_in_c(Call& call, int layout, int uplo, int trans, In n, In k, Factor<T> alpha, const T* a, In lda,
                const T* b, In ldb, Factor<Scale<symmetry, T>> beta, T* c, In ldc) {
  const Storage storage(layout);
  // The transpose of a Hermitian C is its conjugate. To exchange A and B is to conjugate alpha.
  if (storage.is_row_major()) {
    std::swap(a, b);
    std::swap(lda, ldb);
  }
  her2k<symmetry>(call, storage.uplo(uplo), storage.trans(trans, row_major_trans<symmetry, T>), n, k,
                  address_of(alpha), a, lda, b, ldb, address_of(beta), c, ldc);
}

}  // namespace

// clang-format off
#define EXPORT(p, T, S, symmetry) \
  EXPORT_BLAS(p##rk_, (Letter uplo, Letter trans, Given n, Given k, const S* alpha, const T* a, Given lda, \
              const S* beta, T* c, Given ldc), \
              herk<Symmetry::symmetry>, uplo, trans, n, k, alpha, a, lda, beta, c, ldc) \
  EXPORT_BLAS(p##r2k_, (Letter uplo, Letter trans, Given n, Given k, const T* alpha, const T* a, Given lda, \
              const T* b, Given ldb, const S* beta, T* c, Given ldc), \
              her2k<Symmetry::symmetry>, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc) \
  EXPORT_CBLAS(cblas_##p##rk, (int layout, int uplo, int trans, Count n, Count k, Factor<S> alpha, \
               const T* a, Count lda, Factor<S> beta, T* c, Count ldc), \
               herk_in_c<Symmetry::symmetry>, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc) \
  EXPORT_CBLAS(cblas_##p##r2k, (int layout, int uplo, int trans, Count n, Count k, Factor<T> alpha, \
               const T* a, Count lda, const T* b, Count ldb, Factor<S> beta, T* c, Count ldc), \
               her2k_in_c<Symmetry::symmetry>, layout, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
// clang-format on

EXPORT(ssy, float, float, hermitian)
EXPORT(dsy, double, double, hermitian)
EXPORT(che, ComplexFloat, float, hermitian)
EXPORT(zhe, ComplexDouble, double, hermitian)
EXPORT(csy, ComplexFloat, ComplexFloat, complex_symmetric)
EXPORT(zsy, ComplexDouble, ComplexDouble, complex_symmetric)

}  // namespace tegula::lapack
