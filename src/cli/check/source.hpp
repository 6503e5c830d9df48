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

  /// Calls visitor(first, block) for the blocks of the first `count` columns, from either end.
  template <class Visitor>
  void for_each_block(Index count, bool backward, const Visitor& visitor) const {
    for (Index done = 0; done < count; done += width) {
      const Index taken = std::min(width, count - done);
      const Index first = backward ? count - done - taken : done;
      visitor(first, fetch(first, taken));
    }
  }
  void for_each_block(const auto& visitor) const { for_each_block(cols, false, visitor); }
};

/// A column-major matrix in host memory, as one block.
template <Scalar T>
Source<T> source_of(MatrixView<T> a) {
  return {a.rows(), a.cols(), std::max<Index>(1, a.cols()),
          [a](Index first, Index count) { return a.block(0, first, a.rows(), count); }};
}

}  // namespace tegula::cli
