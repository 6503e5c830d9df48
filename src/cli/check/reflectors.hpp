// Products with the Q that geqrf leaves as Householder reflectors.
#pragma once

#include <span>

#include "src/cli/check/products.hpp"

namespace tegula::cli {

/// Q X or, for Op::adjoint, Qᴴ X. Q has a reflector for each entry of `tau`, below the diagonal of `a`.
template <Scalar T>
Vectors<T> multiply_by_q(Op op, const Source<T>& a, std::span<const T> tau, Vectors<T> x) {
  const auto reflect = [&](Index j, const T* v, Wide<T>* y) {
    Wide<T> sum = y[j];
    for (Index i = j + 1; i < a.rows; ++i) sum += products::times(conjugate(Wide<T>(v[i])), y[i]);
    sum *= Wide<T>(op == Op::none ? tau[j] : conjugate(tau[j]));
    y[j] -= sum;
    for (Index i = j + 1; i < a.rows; ++i) y[i] -= products::times(Wide<T>(v[i]), sum);
  };
  a.for_each_block(std::ssize(tau), op == Op::none, [&](Index first, MatrixView<const T> block) {
    const Index count = block.cols();
    parallel_for(std::ssize(x), 2 * count * a.rows, [&](Index begin, Index end) {
      for (Index step = 0; step < count; ++step) {
        const Index j = op == Op::none ? count - 1 - step : step;
        for (Index c = begin; c < end; ++c) reflect(first + j, &block(0, j), x[c].data());
      }
    });
  });
  return x;
}

}  // namespace tegula::cli
