// GPU memory from the program's own allocator.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "tegula/matrix.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// GPU memory in the order of a stream, as from cudaMallocAsync or a framework's cache. A block is first used
/// by work that follows in `stream`, and is released while such work may still be queued there.
/// Its functions must not call Tegula, nor wait for a thread that does.
struct Allocator {
  /// Returns a block that is aligned to 256 bytes, or null if there is no room.
  std::function<void*(std::size_t bytes, int device, Stream stream)> allocate;
  /// It must not throw.
  std::function<void(void* block, std::size_t bytes, int device, Stream stream)> release;
  /// How much more it could give. Without this, that is what the device has free. Only set_allocator() uses
  /// it.
  std::function<std::size_t(int device)> available = nullptr;
};

/// From now on, tiles and workspaces on CUDA devices come from this allocator, or with none from Tegula's own
/// cache. Any thread may call it, and each call gives its blocks back. This implies shutdown().
void set_allocator(std::optional<Allocator> allocator);

}  // namespace tegula
#pragma GCC visibility pop
