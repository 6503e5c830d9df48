// Single-precision products on the tensor cores, which keep only 11 bits of each factor. Split each number
// into high + low, where high has those 11 bits. Then low·high + high·low + high·high keeps 22 bits, and it
// is one product of operands that are three times as long.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/core/blas.hpp"
#include "kernels/core/steps.hpp"

namespace tegula::kernels {
namespace steps {

/// Splits the numbers in the last third of each column, and writes all three thirds.
struct Split {
  Tile<float> stacked;
  Side side;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    constexpr std::uint32_t dropped = 1U << 13;
    const Index third = stacked.rows / 3;
    for (Index i = share.first; i < third; i += share.stride) {
      const float whole = stacked(2 * third + i, j);
      std::uint32_t bits = 0;
      memcpy(&bits, &whole, sizeof(bits));
      bits = (bits + dropped / 2) / dropped * dropped;
      float high = 0;
      memcpy(&high, &bits, sizeof(high));
      stacked(i, j) = side == Side::left ? whole - high : high;
      stacked(third + i, j) = side == Side::left ? high : whole - high;
      stacked(2 * third + i, j) = high;
    }
  }
};

}  // namespace steps

/// Writes three blocks of A's size below each other in a plain array: the parts low, high, high of a left
/// factor, or high, low, high of a right one.
template <Scalar T, class Worker>
void split(Worker& worker, Side side, Tile<T> a, Tile<T> stacked) {
  constexpr Index parts = is_complex<T> ? 2 : 1;
  static_assert(std::same_as<Real<T>, float>);
  copy(worker, Mask{}, T{1}, a, stacked.block(2 * a.rows, 0, a.rows, a.cols));
  const Tile<float> reals{reinterpret_cast<float*>(stacked.data), parts * stacked.rows, stacked.cols,
                          parts * stacked.ld};
  for_each_column(worker, reals.cols, steps::Split{reals, side});
}

/// C = C - A B, where `split_a` is Aᵀ split as a left factor. It takes three times B as scratch.
template <Scalar T, class Worker>
void split_gemm(Worker& worker, Tile<T> split_a, Tile<T> b, Tile<T> c) {
  const Tile<T> split_b = scratch<T>(worker, split_a.rows, b.cols);
  split(worker, Side::right, b, split_b);
  gemm(worker, T{-1}, transposed(split_a), split_b, T{1}, c);
}

}  // namespace tegula::kernels
