// OpenCL's buffers, behind addresses. OpenCL 1.2 has no pointers into a buffer, but tiles and their blocks
// are pointers everywhere else. So each buffer gets a range of addresses at which no process has memory.
#pragma once

#include <CL/cl.h>

#include <cstddef>

#include "kernels/core/tile.hpp"

namespace tegula::kernels::opencl {

/// Throws DeviceError, which says what the library was `doing`, unless the call succeeded.
void check(cl_int status, const char* doing);

/// Null if the device has no room. The queue is one of that device's, and is waited for.
cl_mem make_buffer(cl_context context, cl_command_queue queue, Index bytes);

/// The same, with an address.
void* allocate(cl_context context, cl_command_queue queue, Index bytes);
void release(void* block) noexcept;

struct Location {
  cl_mem buffer;
  Index offset;  ///< in bytes
};

Location locate(const void* address);

/// Queues a copy of columns of bytes, of which at least one side is a buffer's. The event may be null.
void queue_copy(cl_command_queue queue, Tile<std::byte> from, Tile<std::byte> to, cl_event* event);

}  // namespace tegula::kernels::opencl
