// Scaling by powers of two, which changes no digit, so that a system near the ends of the range of doubles
// neither overflows nor loses accuracy to subnormal numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <mutex>

#include "src/cli/support/parallel.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli {

/// The binary exponents of the largest and the smallest real or imaginary part that is not zero.
struct Exponents {
  int largest = 0;
  int smallest = 0;
};

/// This and scale() take a matrix without padding.
template <Scalar T>
Exponents exponents_of(MatrixView<T> a) {
  double largest = 0;
  double smallest = std::numeric_limits<double>::max();
  std::mutex mutex;
  parallel_for(a.rows() * a.cols(), 1, [&](Index begin, Index end) {
    double high = 0;
    double low = std::numeric_limits<double>::max();
    for (Index k = begin; k < end; ++k) {
      for (const double part : {std::abs(std::real(a.data()[k])), std::abs(std::imag(a.data()[k]))}) {
        high = std::max(high, part);
        if (part > 0) low = std::min(low, part);
      }
    }
    const std::scoped_lock lock(mutex);
    largest = std::max(largest, high);
    smallest = std::min(smallest, low);
  });
  return largest == 0 ? Exponents{} : Exponents{std::ilogb(largest), std::ilogb(smallest)};
}

/// The power of two that brings the largest entry to 2^target, or 0 if it is near enough. It goes down only
/// as far as keeps the smallest entry normal, unless the largest would then leave no room for sums.
inline int shift_toward(int target, Exponents range) {
  constexpr int near_enough = 256;
  constexpr int highest = 960;
  constexpr int lowest = std::numeric_limits<double>::min_exponent - 1;
  const int wanted = std::abs(target - range.largest) <= near_enough ? 0 : target - range.largest;
  const int harmless = std::max(wanted, std::min(0, lowest - range.smallest));
  return std::min(harmless, highest - range.largest);
}

/// 2^shift x.
template <Scalar T>
T shifted(T x, int shift) {
  if constexpr (is_complex<T>) {
    return {std::ldexp(x.real(), shift), std::ldexp(x.imag(), shift)};
  } else {
    return std::ldexp(x, shift);
  }
}

/// A = 2^shift A.
template <Scalar T>
void scale(MatrixView<T> a, int shift) {
  if (shift == 0) return;
  parallel_for(a.rows() * a.cols(), 1, [&](Index begin, Index end) {
    for (T* x = a.data() + begin; x != a.data() + end; ++x) *x = shifted(*x, shift);
  });
}

/// Scales by a power of four that brings an extreme matrix near 1, and returns the power of two.
template <Scalar T>
int normalize(MatrixView<T> a) {
  const int exponent = exponents_of(a).largest;
  const int shift = std::abs(exponent) <= 64 ? 0 : -exponent / 2 * 2;
  scale(a, shift);
  return shift;
}

}  // namespace tegula::cli
