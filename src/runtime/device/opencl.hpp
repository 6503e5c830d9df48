// All that the library asks of an OpenCL device outside its kernels.
#pragma once

#include <functional>

#include "src/runtime/device/cuda.hpp"

namespace tegula::runtime::opencl {

class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  /// OpenCL does not tell what is free, so that is a share of the whole less our own buffers.
  virtual Device describe() const = 0;
  virtual cuda::Rates rates() const = 0;
  /// The most that one buffer may have.
  virtual Index largest_block() const = 0;
  /// Why the device can work no more, or null.
  virtual const char* fault() const noexcept = 0;

  /// Null if there is no room.
  virtual void* allocate(Index bytes) = 0;
  virtual void release(void* block, Index bytes) noexcept = 0;
  /// CLBlast's. No task may be running.
  virtual void release_workspace() = 0;

  /// Copies up or down. With a place for an event it does not wait, and the event is the caller's.
  virtual void copy(bool is_upload, Tile<std::byte> from, Tile<std::byte> to, void* event) = 0;

  /// Calls `work`, which queues a task's kernels, and waits for them.
  virtual void run(Tile<std::byte> scratch, const std::function<void(kernels::OpenCl&)>& work) = 0;
};

}  // namespace tegula::runtime::opencl
