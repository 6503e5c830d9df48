// Arithmetic that reads the same for real and complex numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <tuple>

#include "tegula/types.hpp"

namespace tegula::cli {

/// A scaled test ratio passes below this, as in LAPACK's tests.
inline constexpr double ratio_limit = 30;

/// The unit roundoff, which LAPACK calls epsilon.
template <Scalar T>
inline constexpr double roundoff = std::numeric_limits<Real<T>>::epsilon() / 2;

template <Scalar T>
T conjugate(T x) {
  if constexpr (is_complex<T>) return std::conj(x);
  return x;
}

template <Scalar T>
bool is_finite(T x) {
  return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
}

/// The larger of |re| and |im|: within √2 of the modulus, and finite if x is.
template <Scalar T>
double largest_part(T x) {
  return std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
}

/// Of four routines in the order s, d, c, z, the one that serves T.
template <Scalar T, class... Routines>
auto pick(Routines... routines) {
  return std::get<(is_complex<T> ? 2 : 0) + (std::same_as<Real<T>, double> ? 1 : 0)>(std::tuple(routines...));
}

/// The larger of two errors. Unlike std::max, it never drops a NaN.
inline double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

}  // namespace tegula::cli
