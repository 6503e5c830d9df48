#pragma once

#include <algorithm>

#include "tegula/types.hpp"

namespace tegula::runtime {

/// Rows and columns of an array, as it is stored.
struct Extent {
  Index rows = 0;
  Index cols = 0;
};

/// A rectangle of an array. It need not follow the tiles.
struct Region {
  Index row = 0;
  Index col = 0;
  Index rows = 0;
  Index cols = 0;
};

/// It has no rows or no columns if they do not meet.
inline Region intersection(Region a, Region b) {
  const Index row = std::max(a.row, b.row);
  const Index col = std::max(a.col, b.col);
  return {row, col, std::max<Index>(std::min(a.row + a.rows, b.row + b.rows) - row, 0),
          std::max<Index>(std::min(a.col + a.cols, b.col + b.cols) - col, 0)};
}

/// The smallest that holds both.
inline Region hull(Region a, Region b) {
  const Index row = std::min(a.row, b.row);
  const Index col = std::min(a.col, b.col);
  return {row, col, std::max(a.row + a.rows, b.row + b.rows) - row,
          std::max(a.col + a.cols, b.col + b.cols) - col};
}

}  // namespace tegula::runtime
