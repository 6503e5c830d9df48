// All that the library asks of OpenCL outside its kernels. opencl.cpp implements it with a loader and
// CLBlast, and opencl_absent.cpp without. Devices have StarPU's numbers.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "src/runtime/device/cuda.hpp"

namespace tegula::runtime {

class StarPuVariables;

namespace opencl {

/// CLBlast's. Empty in a build without OpenCL.
std::string version();

/// Whether there is a GPU or an accelerator. This loads every installed driver.
bool has_gpu();

/// Tells StarPU to take OpenCL's CPU devices if there is no GPU. The next two count on it.
void prepare(StarPuVariables& variables);

/// The devices that StarPU will find. If there are none, `why_none` says why.
int device_count(std::string& why_none);

/// Throws DeviceError if the device cannot be used, where StarPU would abort.
Device open(int number);

/// A device that StarPU drives.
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

std::unique_ptr<Link> link(int number);

}  // namespace opencl
}  // namespace tegula::runtime
