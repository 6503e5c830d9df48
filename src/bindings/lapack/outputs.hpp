// The arrays of numbers that a routine writes.
#pragma once

#include <algorithm>
#include <limits>

#include "src/bindings/lapack/arguments.hpp"

namespace tegula::lapack {

template <Scalar T>
void fill_with_nan(T* data, Index size) {
  const Index reals = is_complex<T> ? 2 * size : size;
  std::fill_n(reinterpret_cast<Real<T>*>(data), reals, std::numeric_limits<Real<T>>::quiet_NaN());
}

struct Output {
  tegula_matrix array{};
  int part = TEGULA_ALL;  ///< or the one triangle that is written
  bool is_input = false;  ///< so once it has been changed, no one else can serve the call

  void fill_with_nan() const {
    switch (array.type) {
      case TEGULA_FLOAT:
        return fill<float>();
      case TEGULA_DOUBLE:
        return fill<double>();
      case TEGULA_COMPLEX_FLOAT:
        return fill<ComplexFloat>();
      default:
        return fill<ComplexDouble>();
    }
  }

 private:
  template <Scalar T>
  void fill() const {
    for (Index j = 0; j < array.cols; ++j) {
      const Index first = part == TEGULA_LOWER ? j : 0;
      const Index end = part == TEGULA_UPPER ? j + 1 : array.rows;
      lapack::fill_with_nan(static_cast<T*>(array.data) + j * array.ld + first, end - first);
    }
  }
};

/// An input that gets a result in its place.
inline Output overwritten(const tegula_matrix& array, int part = TEGULA_ALL) { return {array, part, true}; }

/// BLAS's C, which is an input unless beta is 0.
template <Scalar T>
Output updated(const tegula_matrix& array, T beta, int part = TEGULA_ALL) {
  return {array, part, beta != T()};
}

}  // namespace tegula::lapack
