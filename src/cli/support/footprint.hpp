// Memory, counted in matrices, for a problem of size m × n.
#pragma once

#include <algorithm>

#include "tegula/types.hpp"

namespace tegula::cli {

struct Footprint {
  int m_by_n = 0;
  int n_by_n = 0;
  int k_by_k = 0;  ///< with k = min(m, n)

  double entries(Index rows, Index cols) const {
    const auto m = static_cast<double>(rows);
    const auto n = static_cast<double>(cols);
    const double k = std::min(m, n);
    return m_by_n * m * n + n_by_n * n * n + k_by_k * k * k;
  }
};

/// About what gesvd allocates.
constexpr Footprint svd_workspace(bool vectors) { return vectors ? Footprint{1, 0, 3} : Footprint{1, 0, 1}; }

}  // namespace tegula::cli
