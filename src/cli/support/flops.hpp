// The leading terms of operation counts, for real numbers and an m × n matrix.
#pragma once

#include <algorithm>

#include "tegula/types.hpp"

namespace tegula::cli {

inline double qr_flops(Index m, Index n) {
  const auto k = static_cast<double>(std::min(m, n));
  return 2 * k * k * (static_cast<double>(std::max(m, n)) - k / 3);
}

inline double least_squares_flops(Index m, Index n, Index right_hand_sides) {
  const auto k = static_cast<double>(std::min(m, n));
  return qr_flops(m, n) +
         k * (4 * static_cast<double>(std::max(m, n)) - k) * static_cast<double>(right_hand_sides);
}

}  // namespace tegula::cli
