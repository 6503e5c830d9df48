// Tensor cores multiply single-precision numbers to 11 bits. With each number as high + low, the three
// products low high + high low + high high keep 22, and are one product of operands three times as long.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/core/steps.hpp"

namespace tegula::kernels {

/// Takes the numbers from the last third of each column.
struct Split {
  Tile<float> pieces;
  Side side;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    constexpr std::uint32_t dropped = 1U << 13;
    const Index third = pieces.rows / 3;
    for (Index i = share.first; i < third; i += share.stride) {
      const float whole = pieces(2 * third + i, j);
      std::uint32_t bits = 0;
      memcpy(&bits, &whole, sizeof(bits));
      bits = (bits + dropped / 2) / dropped * dropped;
      float high = 0;
      memcpy(&high, &bits, sizeof(high));
      pieces(i, j) = side == Side::left ? whole - high : high;
      pieces(third + i, j) = side == Side::left ? high : whole - high;
      pieces(2 * third + i, j) = high;
    }
  }
};

void run_split(Cuda& worker, const Split& step);
inline void run_split(Cpu& worker, const Split& step) { for_each_column(worker, step.pieces.cols, step); }

/// Writes the pieces of A below each other in a plain array: low, high, high for the left operand, and high,
/// low, high for the right one.
template <Scalar T, class Worker>
void split(Worker& worker, Side side, Tile<T> a, Tile<T> pieces) {
  constexpr Index parts = is_complex<T> ? 2 : 1;
  static_assert(std::same_as<Real<T>, float>);
  copy(worker, Mask{}, T{1}, a, pieces.block(2 * a.rows, 0, a.rows, a.cols));
  run_split(
      worker,
      {{reinterpret_cast<float*>(pieces.data), parts * pieces.rows, pieces.cols, parts * pieces.ld}, side});
}

}  // namespace tegula::kernels
