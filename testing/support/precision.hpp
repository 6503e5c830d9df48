// The four precisions as a value, so that a test is compiled once and runs in all of them.
#pragma once

#include <complex>
#include <ostream>

#include "tegula/types.hpp"

namespace tegula::test {

/// The type in which tests hold and compare numbers of every precision.
using Complex = std::complex<double>;

enum class Precision { s, d, c, z };

inline std::ostream& operator<<(std::ostream& out, Precision precision) {
  return out << "sdcz"[static_cast<int>(precision)];
}

constexpr bool is_real(Precision precision) { return precision == Precision::s || precision == Precision::d; }
constexpr bool is_single(Precision precision) {
  return precision == Precision::s || precision == Precision::c;
}

constexpr Precision real_part(Precision precision) {
  return is_single(precision) ? Precision::s : Precision::d;
}

/// The unit roundoff, as LAPACK's lamch('E').
constexpr double epsilon(Precision precision) { return is_single(precision) ? 0x1p-24 : 0x1p-53; }

/// The largest power of two of the precision is 2 to this; the smallest normal number is about its inverse.
constexpr int max_exponent(Precision precision) { return is_single(precision) ? 127 : 1023; }

/// Calls `function` with a zero of the precision's type.
template <class Function>
auto with_type(Precision precision, const Function& function) {
  if (precision == Precision::s) return function(0.0F);
  if (precision == Precision::d) return function(0.0);
  if (precision == Precision::c) return function(std::complex<float>());
  return function(std::complex<double>());
}

/// A scalar argument that takes whichever precision the routine has.
struct Number {
  Complex value;

  template <Scalar T>
  operator T() const {  // NOLINT(*-explicit-*)
    if constexpr (is_complex<T>) {
      return static_cast<T>(value);
    } else {
      return static_cast<T>(value.real());
    }
  }
};

}  // namespace tegula::test
