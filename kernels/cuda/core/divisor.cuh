// What the triangular solves share.
#pragma once

#include "kernels/cuda/core/device.cuh"

namespace tegula::kernels {

/// A diagonal entry, ready to multiply by, since division is slow.
template <class N>
struct Divisor {
  using R = RealOf<N>;

  N reciprocal;
  R scale;  ///< keeps the reciprocal of a subnormal or huge entry in range

  __device__ static Divisor of(N entry) {
    constexpr R tiny = std::numeric_limits<R>::min();
    const R scale = abs1(entry) < tiny ? R{0x1p60} : (abs1(entry) > 1 / tiny ? R{0.125} : R{1});
    return {from_real<N>(1) / (scale * entry), scale};
  }

  __device__ N divide(N x) const { return scale * x * reciprocal; }
};

/// Makes an upper triangle a lower one, by reading it and B backward.
template <class N>
void read_backward(Strided<N>& a, Strided<N>& b) {
  a = {&a(a.rows - 1, a.cols - 1), a.rows, a.cols, -a.row_stride, -a.col_stride};
  b = {&b(b.rows - 1, 0), b.rows, b.cols, -b.row_stride, b.col_stride};
}

}  // namespace tegula::kernels
