// The row swaps of partial pivoting.
#pragma once

#include <algorithm>

#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

/// Exchanges row i of A with row pivots[i] - 1 - origin, for each of `count` pivots in turn.
template <Scalar T>
void laswp(Cpu& worker, Direction direction, Tile<T> a, const Index* pivots, Index count, Index origin);
template <Scalar T>
void laswp(Cuda& worker, Direction direction, Tile<T> a, const Index* pivots, Index count, Index origin);
template <Scalar T>
void laswp(OpenCl& worker, Direction direction, Tile<T> a, const Index* pivots, Index count, Index origin);

/// On a GPU, up to this many swaps need no scratch.
inline constexpr Index laswp_few = 128;

/// How laswp on a GPU moves more rows than that: through a buffer, some columns at a time.
template <Scalar T>
struct SwapBuffer {
  static constexpr Index most_bytes = Index{32} << 20;  ///< since scratch takes its room from the tiles

  SwapBuffer(Index rows, Index cols, Index count)
      : moves(std::max<Index>(1, std::min(rows, 2 * count))),
        width(std::clamp<Index>(most_bytes / (moves * Index{sizeof(T)}), 1, std::max<Index>(cols, 1))) {}

  Index bytes() const { return scratch_bytes<int>(2, moves) + scratch_bytes<T>(moves, width); }

  Index moves;  ///< rows that may change: two for each swap
  Index width;  ///< columns at a time
};

}  // namespace tegula::kernels
