// Pivots, between the caller's integers and Tegula's.
#pragma once

#include <vector>

#include "src/bindings/lapack/integers.hpp"

namespace tegula::lapack {

inline std::vector<Index> read_pivots(In ipiv, Index count) {
  std::vector<Index> pivots(count);
  for (Index i = 0; i < count; ++i) pivots[i] = ipiv[i];
  return pivots;
}

inline void write_pivots(const std::vector<Index>& pivots, Out ipiv) {
  for (Index i = 0; i < std::ssize(pivots); ++i) ipiv.set(i, pivots[i]);
}

/// Pivots that swap no rows. A failed call leaves these, in case its caller goes on regardless.
inline void write_idle_pivots(Index count, Out ipiv) {
  for (Index i = 0; i < count; ++i) ipiv.set(i, i + 1);
}

}  // namespace tegula::lapack
