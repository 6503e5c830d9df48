// The one solver behind LAPACK's seven drivers for Hermitian eigenproblems.
#pragma once

#include <cmath>

#include "src/bindings/lapack/call.hpp"

namespace tegula::lapack {

template <Scalar T>
struct Eigenproblem {
  Letter jobz;
  Letter uplo;
  In n;
  T* a;
  In lda;
  Real<T>* w;
  In itype = nullptr;  ///< only of a generalized problem, as is B
  T* b = nullptr;
  In ldb = nullptr;

  bool wants_vectors() const { return is(jobz, "V"); }

  /// Returns the number of eigenvalues. `z` has room for `columns` vectors.
  Int solve(Call& call, T* z, Index columns, Index ldz, const tegula_eigen_options& options = {}) const {
    const tegula_matrix vectors = matrix(z, *n, columns, ldz);
    const tegula_matrix* const wanted = wants_vectors() ? &vectors : nullptr;
    Index count = 0;
    const tegula_status status =
        itype == nullptr
            ? TEGULA(heevd)(triangle(uplo), square(a, n, lda), column(w, *n), wanted, &options, &count)
            : TEGULA(hegvd)(*itype, triangle(uplo), square(a, n, lda), square(b, n, ldb), column(w, *n),
                            wanted, &options, &count);
    if (call.finished(status) && status == TEGULA_NOT_FINITE) {
      // `info` is now from 1 to n, which to LAPACK's callers means no convergence.
      fill_with_nan(w, *n);
      if (const Int order = itype != nullptr ? first_minor_not_finite() : 0) call.set_info(*n + order);
    }
    return static_cast<Int>(count);
  }

 private:
  /// Of B, or 0.
  Int first_minor_not_finite() const {
    for (Int k = 0; k < *n; ++k) {
      for (Index i = 0; i <= k; ++i) {
        const T entry = is(uplo, "L") ? b[k + i * *ldb] : b[i + Index{k} * *ldb];
        if (!std::isfinite(std::real(entry)) || (i < k && !std::isfinite(std::imag(entry)))) return k + 1;
      }
    }
    return 0;
  }
};

}  // namespace tegula::lapack
