// Real and complex numbers in code for GPUs, where std::complex does not serve. A template parameter N is one
// of these.
#pragma once

#include <bit>
#include <cmath>
#include <type_traits>

#include "kernels/core/anywhere.hpp"
#include "kernels/core/scalar.hpp"

namespace tegula::kernels {

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;
};

/// T in device code.
template <Scalar T>
using Number = std::conditional_t<is_complex<T>, Complex<Real<T>>, T>;

template <Scalar T>
Number<T> number(T x) {
  return std::bit_cast<Number<T>>(x);
}

template <std::floating_point R>
TEGULA_ANYWHERE R real_part(R x) {
  return x;
}
template <std::floating_point R>
TEGULA_ANYWHERE R abs1(R x) {
  return std::fabs(x);
}
template <std::floating_point R>
TEGULA_ANYWHERE R conjugate_if(bool /*flip*/, R x) {
  return x;
}
/// c - a b
template <std::floating_point R>
TEGULA_ANYWHERE R subtract_product(R c, R a, R b) {
#ifdef __CUDA_ARCH__
  return fma(-a, b, c);
#else  // where fma may be a slow call
  return c - a * b;
#endif
}

template <class R>
TEGULA_ANYWHERE R real_part(Complex<R> x) {
  return x.re;
}
template <class R>
TEGULA_ANYWHERE R abs1(Complex<R> x) {
  return std::fabs(x.re) + std::fabs(x.im);
}
template <class R>
TEGULA_ANYWHERE Complex<R> conjugate_if(bool flip, Complex<R> x) {
  return {x.re, flip ? -x.im : x.im};
}
template <class R>
TEGULA_ANYWHERE Complex<R> subtract_product(Complex<R> c, Complex<R> a, Complex<R> b) {
  return {subtract_product(subtract_product(c.re, a.re, b.re), -a.im, b.im),
          subtract_product(subtract_product(c.im, a.re, b.im), a.im, b.re)};
}
template <class R>
TEGULA_ANYWHERE Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class R>
TEGULA_ANYWHERE Complex<R> operator+(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class R>
TEGULA_ANYWHERE Complex<R> operator-(Complex<R> a, Complex<R> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class R>
TEGULA_ANYWHERE Complex<R> operator-(Complex<R> a) {
  return {-a.re, -a.im};
}
template <class R>
TEGULA_ANYWHERE Complex<R> operator*(R a, Complex<R> b) {
  return {a * b.re, a * b.im};
}

/// Both are scaled by the divisor's larger part first, so that its square stays in range.
template <class R>
TEGULA_ANYWHERE Complex<R> operator/(Complex<R> a, Complex<R> b) {
  const R scale = std::fmax(std::fabs(b.re), std::fabs(b.im));
  const Complex<R> unit{b.re / scale, -b.im / scale};
  const R inverse = 1 / (unit.re * unit.re + unit.im * unit.im);
  return Complex<R>{a.re / scale, a.im / scale} * Complex<R>{unit.re * inverse, unit.im * inverse};
}

template <class N>
using RealOf = decltype(real_part(N{}));

/// Both parts are spelled out: nvcc 13.0 leaves an omitted one unset in a conditional expression.
template <class N>
TEGULA_ANYWHERE N from_real(RealOf<N> x) {
  if constexpr (std::floating_point<N>) {
    return x;
  } else {
    return {x, 0};
  }
}

/// A number in another precision.
template <class N, class Other>
TEGULA_ANYWHERE N converted(Other x) {
  if constexpr (std::floating_point<N>) {
    return static_cast<N>(x);
  } else {
    return {static_cast<RealOf<N>>(x.re), static_cast<RealOf<N>>(x.im)};
  }
}

template <class N>
TEGULA_ANYWHERE N zero() {
  return from_real<N>(0);
}
template <class N>
TEGULA_ANYWHERE N conj(N x) {
  return conjugate_if(true, x);
}
/// c + a b
template <class N>
TEGULA_ANYWHERE N add_product(N c, N a, N b) {
  return subtract_product(c, -a, b);
}

/// |x|²
template <class N>
TEGULA_ANYWHERE RealOf<N> square(N x) {
  return real_part(conj(x) * x);
}

}  // namespace tegula::kernels
