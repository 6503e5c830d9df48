// What the D of an indefinite factorization tells of its matrix.
#pragma once

#include <cmath>
#include <complex>
#include <span>
#include <vector>

#include "tegula/indefinite.hpp"

namespace tegula::drivers {

class BlockDiagonal {
 public:
  /// The subdiagonal is zero outside the blocks of order 2, and never within one.
  template <Scalar T>
  BlockDiagonal(bool is_hermitian, std::span<const T> diagonal, std::span<const T> subdiagonal) {
    for (std::size_t i = 0; i < diagonal.size(); ++i) {
      const Wide first(diagonal[i]);
      const Wide given(subdiagonal[i]);
      if (given == Wide(0)) {
        blocks_.push_back({.order = 1, .scale = 1, .rest = first});
        continue;
      }
      const Wide coupling = is_hermitian ? std::abs(given) : given;
      const Wide second(diagonal[++i]);
      blocks_.push_back(
          {.order = 2, .scale = coupling, .rest = first / coupling * (second / coupling) - Wide(1)});
    }
  }

  /// The pivoting takes a block of order 2 only if it has an eigenvalue of each sign.
  Inertia inertia() const {
    Inertia all;
    for (const Block& block : blocks_) {
      const long double value = block.rest.real();
      if (std::isnan(value)) continue;
      if (block.order == 2 || value > 0) ++all.positive;
      if (block.order == 2 || value < 0) ++all.negative;
      if (block.order == 1 && value == 0) ++all.zero;
    }
    return all;
  }

  double log_determinant() const {
    long double sum = 0;
    for (const Block& block : blocks_)
      sum += 2 * std::log(std::abs(block.scale)) + std::log(std::abs(block.rest));
    return static_cast<double>(sum);
  }

  std::complex<double> sign() const {
    Wide product = 1;
    for (const Block& block : blocks_) product *= phase(block.scale) * phase(block.scale) * phase(block.rest);
    return std::complex<double>(phase(product));
  }

 private:
  using Wide = std::complex<long double>;

  /// Its determinant is scale² rest.
  struct Block {
    int order;
    Wide scale;
    Wide rest;
  };

  static Wide phase(Wide x) {
    if (x == Wide(0)) return 0;
    return x.imag() == 0 && std::isinf(x.real()) ? Wide(std::copysign(1.0L, x.real())) : x / std::abs(x);
  }

  std::vector<Block> blocks_;
};

}  // namespace tegula::drivers
