// The host's BLAS, for results that must not depend on the library under test.
#pragma once

#include <cblas.h>

#include "src/cli/support/numbers.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli {

/// C = C − A B, or C − Aᴴ B for Op::adjoint, for column-major matrices in host memory.
template <Scalar T>
void subtract_product(Input<T> a, Input<T> b, MatrixView<T> c, Op op = Op::none) {
  const auto call = [&](auto alpha, auto beta) {
    const auto narrow = [](Index size) { return static_cast<int>(size); };
    pick<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
        CblasColMajor, op == Op::none ? CblasNoTrans : CblasConjTrans, CblasNoTrans, narrow(c.rows()),
        narrow(c.cols()), narrow(b.rows()), alpha, a.data(), narrow(a.ld()), b.data(), narrow(b.ld()), beta,
        c.data(), narrow(c.ld()));
  };
  const T alpha = -1;
  const T beta = 1;
  if constexpr (is_complex<T>) {
    call(&alpha, &beta);
  } else {
    call(alpha, beta);
  }
}

}  // namespace tegula::cli
