// The refusal of a tile size whose graph would outweigh the matrices.
#pragma once

#include <span>

#include "src/runtime/graph/storage.hpp"

namespace tegula::matrix {

/// An array of a call, and its tiles.
struct CutArray {
  const char* name;
  runtime::Extent extent;
  Index entry_bytes;
  runtime::Tiling tiling;
  bool is_cut_by_blocks = false;  ///< the blocks of a block-cyclic matrix have narrowed its tiles
};

/// Throws InvalidArgument if these tiles are too many, or the tasks of an algorithm that may visit each tile
/// once for each of its steps through `depth` columns.
void require_moderate_graph(const char* routine, std::span<const CutArray> arrays, Index depth);

}  // namespace tegula::matrix
