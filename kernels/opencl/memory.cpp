#include "kernels/opencl/memory.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>

#include "kernels/core/primitives.hpp"
#include "tegula/errors.hpp"

namespace tegula::kernels::opencl {
namespace {

constexpr std::uintptr_t first_address = std::uintptr_t{1} << 62U;

struct Buffers {
  std::shared_mutex mutex;
  std::map<std::uintptr_t, cl_mem, std::greater<>> by_address;
  std::uintptr_t next = first_address;
};

Buffers& buffers() {
  static auto& instance = *new Buffers;  // workers outlive static destructors
  return instance;
}

bool is_in_a_buffer(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) / first_address == 1;
}

bool means_no_room(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY;
}

/// One side of a copy, as the rectangular commands take it.
struct Rectangle {
  explicit Rectangle(Tile<std::byte> bytes) : pitch(bytes.cols > 1 ? bytes.ld : bytes.rows) {
    if (!is_in_a_buffer(bytes.data)) return;
    const auto [whole, offset] = locate(bytes.data);
    buffer = whole;
    origin = {offset % pitch, offset / pitch, 0};
    std::size_t size = 0;
    check(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(size), &size, nullptr), "asking about a buffer");
    overhangs = (origin[1] + bytes.cols) * pitch > size;
  }

  cl_mem buffer = nullptr;  ///< null on the host
  std::size_t pitch;
  std::array<std::size_t, 3> origin{};
  /// The buffer ends within the last column's pitch. NVIDIA's driver refuses that, even if the column fits.
  bool overhangs = false;
};

/// One command.
void queue_rectangle(cl_command_queue queue, Tile<std::byte> from, Tile<std::byte> to, cl_event* event) {
  const Rectangle source(from);
  const Rectangle target(to);
  const std::array<std::size_t, 3> size{static_cast<std::size_t>(to.rows), static_cast<std::size_t>(to.cols),
                                        1};
  cl_int status = CL_SUCCESS;
  if (source.buffer == nullptr) {
    status =
        clEnqueueWriteBufferRect(queue, target.buffer, CL_FALSE, target.origin.data(), source.origin.data(),
                                 size.data(), target.pitch, 0, source.pitch, 0, from.data, 0, nullptr, event);
  } else if (target.buffer == nullptr) {
    status =
        clEnqueueReadBufferRect(queue, source.buffer, CL_FALSE, source.origin.data(), target.origin.data(),
                                size.data(), source.pitch, 0, target.pitch, 0, to.data, 0, nullptr, event);
  } else {
    status = clEnqueueCopyBufferRect(queue, source.buffer, target.buffer, source.origin.data(),
                                     target.origin.data(), size.data(), source.pitch, 0, target.pitch, 0, 0,
                                     nullptr, event);
  }
  check(status, "copying a tile");
}

}  // namespace

void check(cl_int status, const char* doing) {
  if (status == CL_SUCCESS) return;
  throw DeviceError("OpenCL failed while " + std::string(doing) + ": error " + std::to_string(status) +
                    (means_no_room(status) ? ", for lack of memory or other resources" : ""));
}

cl_mem make_buffer(cl_context context, cl_command_queue queue, Index bytes) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, &status);
  if (status == CL_SUCCESS) {  // a driver may find the memory only when it is first used
    const char zero = 0;
    status = clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 1, &zero, 0, nullptr, nullptr);
    if (status == CL_SUCCESS) status = clFinish(queue);  // or the zero might land after another queue's data
    if (status != CL_SUCCESS) clReleaseMemObject(buffer);
  }
  if (means_no_room(status)) return nullptr;
  check(status, "allocating memory");
  return buffer;
}

void* allocate(cl_context context, cl_command_queue queue, Index bytes) {
  cl_mem buffer = make_buffer(context, queue, bytes);
  if (buffer == nullptr) return nullptr;
  Buffers& all = buffers();
  const std::scoped_lock lock(all.mutex);
  all.by_address.emplace(all.next, buffer);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed
  return reinterpret_cast<void*>(std::exchange(all.next, all.next + round_up(bytes + 1, scratch_alignment)));
}

void release(void* block) noexcept {
  Buffers& all = buffers();
  const std::scoped_lock lock(all.mutex);
  clReleaseMemObject(all.by_address.extract(reinterpret_cast<std::uintptr_t>(block)).mapped());
}

Location locate(const void* address) {
  Buffers& all = buffers();
  const std::shared_lock lock(all.mutex);
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  const auto found = all.by_address.lower_bound(place);
  if (found == all.by_address.end())
    throw Error("internal error: a kernel's operand is not on its OpenCL device");
  return {found->second, static_cast<Index>(place - found->first)};
}

void queue_copy(cl_command_queue queue, Tile<std::byte> from, Tile<std::byte> to, cl_event* event) {
  // NVIDIA's driver refuses columns that lie gigabytes apart on the host.
  const Index most = std::max<Index>(1, INT_MAX / std::max(from.ld, to.ld));
  const Index together = Rectangle(from).overhangs || Rectangle(to).overhangs ? to.cols - 1 : to.cols;
  for (Index first = 0; first < to.cols;) {
    const Index count = std::clamp<Index>(together - first, 1, most);
    queue_rectangle(queue, from.block(0, first, to.rows, count), to.block(0, first, to.rows, count),
                    first + count == to.cols ? event : nullptr);
    first += count;
  }
}

}  // namespace tegula::kernels::opencl
