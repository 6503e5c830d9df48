#pragma once

#include <exception>

#include "kernels/core/tile.hpp"
#include "src/runtime/base/first_failure.hpp"
#include "src/runtime/base/region.hpp"
#include "src/runtime/starpu/tile_handle.hpp"

namespace tegula::runtime {

/// A tile's copy on one memory node. StarPU moves replicas as bytes, so they own nothing.
struct Replica {
  Tile<std::byte> bytes;  ///< its rows and leading dimension count bytes
  /// Set only at the tile's home, where it is part of an array: that array's failure.
  FirstFailure* home_failure = nullptr;
  bool is_lost = false;  ///< it, or the replica that it was copied from, never got memory or its bytes
  const char* copy_failure = nullptr;  ///< the message of the copy that lost it, if one did
  /// On a GPU, where it may differ from its home on the host: below and right of this corner, in bytes.
  Extent changed_from = {};
  Region in_use = {0, 0, bytes.rows, bytes.cols};  ///< the rest holds nothing that matters
  TileHandle handle = {};                          ///< set on the GPUs, and not for scratch

  bool is_home() const { return home_failure != nullptr; }
  /// The error for whoever needs a lost replica on that node.
  std::exception_ptr why_lost(unsigned node) const;
};

}  // namespace tegula::runtime
