// The one solver behind LAPACK's seven drivers for Hermitian eigenproblems.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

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
  In itype = {};  ///< only of a generalized problem, as is B
  T* b = nullptr;
  In ldb = {};

  bool wants_vectors() const { return is(jobz, "V"); }

  bool has_b() const { return static_cast<bool>(itype); }

  /// `z` is where the caller will look for vectors if there is no result. It may be A.
  bool begin(Call& call, const tegula_matrix& z) const {
    return call.begin({{column(w, *n)},
                       wants_vectors() ? Output{z, TEGULA_ALL, z.data == a} : Output{},
                       has_b() ? overwritten(square(b, n, ldb), triangle(uplo)) : Output{}});
  }

  /// Follows begin(), with the same `z`. Tegula's vectors go to `room`. Returns the number of eigenvalues,
  /// unless `w` and `z` have been filled with NaN or the call is left to the program's own LAPACK.
  std::optional<Index> solve(Call& call, const tegula_matrix& z, const tegula_matrix& room,
                             const tegula_eigen_options& options = {}) const {
    const tegula_matrix* const wanted = wants_vectors() ? &room : nullptr;
    const tegula_matrix values = column(w, *n);
    fill_with_nan(w, *n);
    Index count = 0;
    const tegula_status status =
        has_b() ? TEGULA(hegvd)(static_cast<int>(*itype), triangle(uplo), square(a, n, lda),
                                square(b, n, ldb), values, wanted, &options, &count)
                : TEGULA(heevd)(triangle(uplo), square(a, n, lda), values, wanted, &options, &count);
    if (!call.finished(status)) return {};
    if (status != TEGULA_NOT_FINITE) return count;

    // If there are eigenvalues, some have only overflowed, and LAPACK gives the others too.
    count = std::find_if(w, w + *n, [](Real<T> value) { return std::isnan(value); }) - w;
    if (std::any_of(w, w + count, [](Real<T> value) { return std::isinf(value); }) && !has_b()) {
      call.set_info(0);
      return count;
    }
    // `info` is now from 1 to n, which to LAPACK's callers means no convergence.
    fill_with_nan(w, *n);
    if (wants_vectors()) Output{z}.fill_with_nan();
    if (const Index order = has_b() ? first_minor_not_finite() : 0) call.set_info(*n + order);
    return {};
  }

 private:
  /// The order of B's first leading minor that holds NaN or infinity, or 0.
  Index first_minor_not_finite() const {
    for (Index k = 0; k < *n; ++k) {
      for (Index i = 0; i <= k; ++i) {
        const T entry = is(uplo, "L") ? b[k + i * *ldb] : b[i + k * *ldb];
        if (!std::isfinite(std::real(entry)) || (i < k && !std::isfinite(std::imag(entry)))) return k + 1;
      }
    }
    return 0;
  }
};

}  // namespace tegula::lapack
