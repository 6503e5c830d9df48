// gemm, hemm and symm.
#include <vector>

#include "src/bindings/lapack/cblas.hpp"
#include "src/bindings/lapack/exports.hpp"

namespace tegula::lapack {
namespace {

template <Scalar T>
void gemm(Call& call, Letter transa, Letter transb, In m, In n, In k, const T* alpha, const T* a, In lda,
          const T* b, In ldb, const T* beta, T* c, In ldc) {
  if (!call.takes(work::gemm<T>(*m, *n, *k))) return;
  const tegula_matrix left = before_op(transa, a, *m, *k, *lda);
  const tegula_matrix right = before_op(transb, b, *k, *n, *ldb);
  if (!call.accepts({{1, is(transa, "NTC")},
                     {2, is(transb, "NTC")},
                     {3, *m >= 0},
                     {4, *n >= 0},
                     {5, *k >= 0},
                     {8, holds(left)},
                     {10, holds(right)},
                     {13, holds(ldc, m)}})) {
    return;
  }
  const tegula_matrix product = matrix(c, *m, *n, *ldc);
  if (!call.multiplies(product, *alpha != T() && *k > 0) || !call.begin({updated(product, *beta)})) return;
  call.finished(TEGULA(gemm)(operation(transa), operation(transb), alpha, left, right, beta, product));
}

/// Tegula has no product with a complex symmetric matrix, so its triangle is mirrored in a copy.
template <Scalar T>
std::vector<T> mirrored(Letter uplo, Index n, const T* a, Index lda) {
  const bool is_lower = is(uplo, "L");
  std::vector<T> whole(n * n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = is_lower ? j : 0; i < (is_lower ? n : j + 1); ++i)
      whole[i + j * n] = whole[j + i * n] = a[i + j * lda];
  }
  return whole;
}

template <Symmetry symmetry, Scalar T>
void hemm(Call& call, Letter side, Letter uplo, In m, In n, const T* alpha, const T* a, In lda, const T* b,
          In ldb, const T* beta, T* c, In ldc) {
  const bool is_left = is(side, "L");
  const In order = is_left ? m : n;
  if (!call.takes(work::hemm<T>(*order, is_left ? *n : *m, symmetry))) return;
  if (!call.accepts({{1, is(side, "LR")},
                     {2, is(uplo, "UL")},
                     {3, *m >= 0},
                     {4, *n >= 0},
                     {7, holds(lda, order)},
                     {9, holds(ldb, m)},
                     {12, holds(ldc, m)}})) {
    return;
  }
  const tegula_matrix other = matrix(b, *m, *n, *ldb);
  const tegula_matrix product = matrix(c, *m, *n, *ldc);
  if (!call.multiplies(product, *alpha != T()) || !call.begin({updated(product, *beta)})) return;
  if constexpr (symmetry == Symmetry::hermitian) {
    call.finished(
        TEGULA(hemm)(which_side(side), triangle(uplo), alpha, square(a, order, lda), other, beta, product));
  } else {
    const std::vector<T> entries = mirrored(uplo, *order, a, *lda);
    const tegula_matrix whole = square(entries.data(), order, order);
    call.finished(TEGULA(gemm)(TEGULA_NONE, TEGULA_NONE, alpha, is_left ? whole : other,
                               is_left ? other : whole, beta, product));
  }
}

template <Scalar T>
void gemm_in_c(Call& call, int layout, int transa, int transb, In m, In n, In k, Factor<T> alpha, const T* a,
               In lda, const T* b, In ldb, Factor<T> beta, T* c, In ldc) {
  const Storage storage(layout);
  if (storage.is_row_major()) {
    std::swap(transa, transb);
    std::swap(a, b);
    std::swap(lda, ldb);
  }
  gemm(call, storage.trans(transa), storage.trans(transb), storage.rows(m, n), storage.cols(m, n), k,
       address_of(alpha), a, lda, b, ldb, address_of(beta), c, ldc);
}

template <Symmetry symmetry, Scalar T>
void hemm_in_c(Call& call, int layout, int side, int uplo, In m, In n, Factor<T> alpha, const T* a, In lda,
               const T* b, In ldb, Factor<T> beta, T* c, In ldc) {
  const Storage storage(layout);
  hemm<symmetry>(call, storage.side(side), storage.uplo(uplo), storage.rows(m, n), storage.cols(m, n),
                 address_of(alpha), a, lda, b, ldb, address_of(beta), c, ldc);
}

}  // namespace

// clang-format off
#define OPERANDS(T, Scale, Number) Scale alpha, const T* a, Number lda, const T* b, Number ldb, Scale beta, \
                                   T* c, Number ldc
#define OPERAND_NAMES alpha, a, lda, b, ldb, beta, c, ldc

#define EXPORT_GEMM(name, T) \
  EXPORT_BLAS(name##_, (Letter transa, Letter transb, Given m, Given n, Given k, \
              OPERANDS(T, const T*, Given)), gemm, transa, transb, m, n, k, OPERAND_NAMES) \
  EXPORT_CBLAS(cblas_##name, (int layout, int transa, int transb, Count m, Count n, Count k, \
               OPERANDS(T, Factor<T>, Count)), gemm_in_c, layout, transa, transb, m, n, k, OPERAND_NAMES)

#define EXPORT_HEMM(name, T, symmetry) \
  EXPORT_BLAS(name##_, (Letter side, Letter uplo, Given m, Given n, OPERANDS(T, const T*, Given)), \
              hemm<Symmetry::symmetry>, side, uplo, m, n, OPERAND_NAMES) \
  EXPORT_CBLAS(cblas_##name, (int layout, int side, int uplo, Count m, Count n, \
               OPERANDS(T, Factor<T>, Count)), \
               hemm_in_c<Symmetry::symmetry>, layout, side, uplo, m, n, OPERAND_NAMES)
// clang-format on

EXPORT_GEMM(sgemm, float)
EXPORT_GEMM(dgemm, double)
EXPORT_GEMM(cgemm, ComplexFloat)
EXPORT_GEMM(zgemm, ComplexDouble)
EXPORT_HEMM(ssymm, float, hermitian)
EXPORT_HEMM(dsymm, double, hermitian)
EXPORT_HEMM(chemm, ComplexFloat, hermitian)
EXPORT_HEMM(zhemm, ComplexDouble, hermitian)
EXPORT_HEMM(csymm, ComplexFloat, complex_symmetric)
EXPORT_HEMM(zsymm, ComplexDouble, complex_symmetric)

}  // namespace tegula::lapack
