// A tile's entries as the steps see them, in double precision whatever is stored.
#pragma once

#include <cmath>

#include "kernels/core/steps.hpp"

namespace tegula::kernels {

struct Parts {
  double re;
  double im;
};

/// A tile's entries by their real and imaginary parts, since std::complex does not serve in device code. With
/// `reversed`, the last row and column are read as the first.
template <Scalar T>
struct Entries {
  explicit Entries(Tile<T> a, bool reversed = false)
      : data(reinterpret_cast<Real<T>*>(reversed ? &a(a.rows - 1, a.cols - 1) : a.data)),
        rows(a.rows),
        cols(a.cols),
        down((reversed ? -parts : parts) * a.row_stride()),
        across((reversed ? -parts : parts) * a.col_stride()),
        conjugated(a.orientation.conjugated) {}

  Entries upside_down() const {
    Entries turned = *this;
    turned.data += (rows - 1) * down;
    turned.down = -down;
    return turned;
  }

  TEGULA_ANYWHERE Parts get(Index i, Index j) const {
    const Real<T>* const entry = data + i * down + j * across;
    if constexpr (is_complex<T>) return {entry[0], conjugated ? -entry[1] : entry[1]};
    return {entry[0], 0};
  }

  TEGULA_ANYWHERE void set(Index i, Index j, Parts x) const {
    Real<T>* const entry = data + i * down + j * across;
    entry[0] = static_cast<Real<T>>(x.re);
    if constexpr (is_complex<T>) entry[1] = static_cast<Real<T>>(conjugated ? -x.im : x.im);
  }

  TEGULA_ANYWHERE double modulus(Index i, Index j) const {
    const Parts x = get(i, j);
    return is_complex<T> ? hypot(x.re, x.im) : fabs(x.re);
  }

  static constexpr Index parts = is_complex<T> ? 2 : 1;
  Real<T>* data;
  Index rows;
  Index cols;
  Index down;
  Index across;
  bool conjugated;
};

/// 2^exponent as two factors, since a single one that lifts a subnormal number to 1 would overflow.
class PowerOfTwo {
 public:
  TEGULA_ANYWHERE explicit PowerOfTwo(int exponent)
      : one_(ldexp(1.0, exponent / 2)), other_(ldexp(1.0, exponent - exponent / 2)) {}

  TEGULA_ANYWHERE Parts times(Parts x) const { return {x.re * one_ * other_, x.im * one_ * other_}; }

 private:
  double one_;
  double other_;
};

}  // namespace tegula::kernels
