// What the Householder kernels share: more arithmetic, sums over a warp, and making one reflector.
#pragma once

#include "kernels/cuda/device.cuh"
#include "kernels/panels/householder.hpp"

namespace tegula::kernels {

template <class N>
using RealOf = decltype(real_part(N{}));

template <class R>
__device__ Complex<R> operator+(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class R>
__device__ Complex<R> operator-(Complex<R> a, Complex<R> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class R>
__device__ Complex<R> operator-(Complex<R> a) {
  return {-a.re, -a.im};
}
template <class R>
__device__ Complex<R> operator*(R a, Complex<R> b) {
  return {a * b.re, a * b.im};
}

template <class N>
__device__ N zero() {
  return from_real<N>(0);
}
template <class N>
__device__ N conj(N x) {
  return conjugate_if(true, x);
}
/// c + a b
template <class N>
__device__ N add_product(N c, N a, N b) {
  return subtract_product(c, -a, b);
}

template <class N>
__device__ N from_partner(N x, int mask) {
  return by_parts(x, [&](auto part) { return __shfl_xor_sync(all_lanes, part, mask); });
}

/// The sum over each run of `lanes` lanes, for all of them.
template <int lanes = warp_size, class N>
__device__ N warp_sum(N x) {
#pragma unroll
  for (int mask = lanes / 2; mask > 0; mask /= 2) x = x + from_partner(x, mask);
  return x;
}

/// Sums several values over the warp at nearly the price of one: each exchange halves what a lane keeps.
/// A lane gets the sum of x[lane / (32 / count)].
template <int count, int mask = warp_size / 2, class N>
__device__ N warp_sums(N* x) {
  if constexpr (count == 1) {
    return warp_sum<2 * mask>(x[0]);
  } else {
    const bool upper = (threadIdx.x & mask) != 0;
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      const N kept = upper ? x[i + count / 2] : x[i];
      x[i] = kept + from_partner(upper ? x[i] : x[i + count / 2], mask);
    }
    return warp_sums<count / 2, mask / 2>(x);
  }
}

/// Loads past the multiprocessor's own cache, which does not see what other blocks write.
template <class N>
__device__ N load_fresh(const N* address) {
  if constexpr (std::floating_point<N>) {
    return __ldcg(address);
  } else {
    using Pair = std::conditional_t<sizeof(N) == sizeof(double2), double2, float2>;
    const Pair pair = __ldcg(reinterpret_cast<const Pair*>(address));
    return {pair.x, pair.y};
  }
}

template <class N>
__device__ RealOf<N> square(N x) {
  return real_part(conj(x) * x);
}

/// Whether x = (alpha, tail) must be lifted by faint_lift.
template <class N>
__device__ bool is_faint(N alpha, RealOf<N> tail_squares) {
  return square(alpha) + tail_squares < faint_squares<RealOf<N>>;
}

/// Below this, a sum of products may have lost digits.
template <class R>
constexpr R least_sum = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon();

/// For x = (alpha, tail): v = (1, scale tail). Beta is multiplied by `unlift`.
template <class N>
struct Reflector {
  using R = RealOf<N>;

  __device__ Reflector(N alpha, R tail_squares, R negligible, R unlift) {
    const R re = real_part(alpha);
    const N imaginary = alpha - from_real<N>(re);
    const R rest = tail_squares + square(imaginary);
    beta = re * unlift;
    tau = scale = zero<N>();
    if (rest <= negligible) return;
    const R away = copysign(sqrt(fma(re, re, rest)), re);
    beta = -away * unlift;
    const N apart = alpha + from_real<N>(away);
    tau = by_parts(apart, [&](R part) { return part / away; });
    if constexpr (std::floating_point<N>) {
      scale = 1 / apart;
    } else {
      scale = (1 / square(apart)) * conj(apart);
    }
  }

  RealOf<N> beta;
  N tau;
  N scale;
};

/// `lifts` says whether the kernel lifts faint columns, and `is_lifted` whether it has lifted this one.
template <bool lifts, class N>
__device__ Reflector<N> reflector_of(N alpha, RealOf<N> tail_squares, bool is_lifted) {
  using R = RealOf<N>;
  if constexpr (!lifts) return {alpha, tail_squares, least_sum<R>, 1};
  return {alpha, tail_squares, is_lifted ? negligible_squares<R> : 0, is_lifted ? 1 / faint_lift<R> : 1};
}

}  // namespace tegula::kernels
