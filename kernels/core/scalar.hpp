// What lets one template serve s, d, c and z.
#pragma once

#include <cmath>
#include <complex>

#include "tegula/types.hpp"

/// Expands `MACRO(T)` for the four precisions, so that a file instantiates its templates once.
#define TEGULA_FOR_EACH_SCALAR(MACRO) \
  MACRO(float)                        \
  MACRO(double)                       \
  MACRO(std::complex<float>)          \
  MACRO(std::complex<double>)

/// Instantiates a function template that has no overloads, for the four precisions.
#define TEGULA_INSTANTIATE(name)                                          \
  template decltype(name<float>) name<float>;                             \
  template decltype(name<double>) name<double>;                           \
  template decltype(name<std::complex<float>>) name<std::complex<float>>; \
  template decltype(name<std::complex<double>>) name<std::complex<double>>;

/// The same for the two real precisions, and for the two single ones.
#define TEGULA_INSTANTIATE_REAL(name)         \
  template decltype(name<float>) name<float>; \
  template decltype(name<double>) name<double>;
#define TEGULA_INSTANTIATE_SINGLE(name)       \
  template decltype(name<float>) name<float>; \
  template decltype(name<std::complex<float>>) name<std::complex<float>>;

namespace tegula {

/// std::conj, but a real number stays real.
template <Scalar T>
T conjugate(T x) {
  if constexpr (is_complex<T>) {
    return std::conj(x);
  } else {
    return x;
  }
}

/// The size by which LAPACK compares pivots.
template <Scalar T>
Real<T> abs1(T x) {
  return std::abs(std::real(x)) + std::abs(std::imag(x));
}

/// The one of four vendor routines that serves T.
template <Scalar T, class S, class D, class C, class Z>
constexpr auto by_precision(S s, D d, C c, Z z) {
  if constexpr (std::same_as<T, float>) {
    return s;
  } else if constexpr (std::same_as<T, double>) {
    return d;
  } else if constexpr (std::same_as<T, std::complex<float>>) {
    return c;
  } else {
    return z;
  }
}

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }

}  // namespace tegula
