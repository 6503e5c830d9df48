// A matrix that the host reads a block of columns at a time, wherever it lies, or without storing it.
#pragma once

#include <algorithm>
#include <functional>

#include "tegula/matrix.hpp"

namespace tegula::cli {

template <Scalar T>
struct Source {
  Index rows = 0;
  Index cols = 0;
  Index width = 1;  ///< the most columns to fetch at once
  /// `count` columns from `first` on, column-major in host memory, and valid until the next fetch.
  std::function<MatrixView<const T>(Index first, Index count)> fetch;

  /// Calls visitor(first, block) for each block in turn.
  template <class Visitor>
  void for_each_block(const Visitor& visitor) const {
    for (Index first = 0; first < cols; first += width) {
      visitor(first, fetch(first, std::min(width, cols - first)));
    }
  }
};

/// A column-major matrix in host memory, as one block.
template <Scalar T>
Source<T> source_of(MatrixView<T> a) {
  return {a.rows(), a.cols(), std::max<Index>(1, a.cols()),
          [a](Index first, Index count) { return a.block(0, first, a.rows(), count); }};
}

}  // namespace tegula::cli
