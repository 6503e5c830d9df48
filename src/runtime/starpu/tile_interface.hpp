// A tile as StarPU sees it. Its own matrix interface has 32-bit sizes, and would use its allocator.
#pragma once

#include <starpu.h>

#include <exception>

#include "src/runtime/graph/storage.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {

/// A tile's copy on one memory node.
struct Replica {
  Tile<std::byte> bytes;     ///< its rows and leading dimension count bytes
  Storage* owner = nullptr;  ///< set only at the tile's home, where it is part of the array
  bool is_lost = false;      ///< it, or the replica that it was copied from, never got memory or its bytes
  /// The message of the copy that lost it, if one did. StarPU moves replicas as bytes, so they own nothing.
  const char* copy_failure = nullptr;
  /// On a GPU, where it may differ from its home on the host: below and right of this corner, in bytes.
  Extent changed_from = {};
  Region in_use = {0, 0, bytes.rows, bytes.cols};  ///< the rest holds nothing that matters
};

std::exception_ptr lost_tile(const Replica& tile, unsigned node);

/// StarPU's table of interfaces has no lock, so this comes before any tile.
void register_tile_interface();

/// A `home` of -1 registers memory that exists only where tasks use it.
starpu_data_handle_t register_tile(Tile<std::byte> bytes, int home, Storage* owner);

Replica& replica(starpu_data_handle_t tile, unsigned node);

}  // namespace tegula::runtime
