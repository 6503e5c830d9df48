#include "tegula/matrix.hpp"

#include <cstdint>

#include "kernels/cpu/worker.hpp"
#include "src/runtime/base/host_is_full.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/device/cuda.hpp"
#include "src/runtime/starpu/runtime.hpp"

namespace tegula {
namespace {

namespace cuda = runtime::cuda;

Index bytes_of(Index rows, Index cols, Index entry_bytes) {
  if (rows < 0) throw InvalidArgument("Matrix", "rows", text("is ", rows, ", but must not be negative"));
  if (cols < 0) throw InvalidArgument("Matrix", "cols", text("is ", cols, ", but must not be negative"));
  return cols > 0 && rows > INT64_MAX / entry_bytes / cols ? INT64_MAX : rows * cols * entry_bytes;
}

std::shared_ptr<void> allocate(Index rows, Index cols, Index entry_bytes, Memory memory,
                               std::optional<int> device) try {
  const Index bytes = bytes_of(rows, cols, entry_bytes);
  const std::string purpose = text("a ", rows, " x ", cols, " matrix");
  if (memory != Memory::pageable && memory != Memory::pinned && memory != Memory::device) {
    throw InvalidArgument("Matrix", "memory", "has an illegal value");
  }
  using Need = runtime::Engagement::Need;
  const runtime::Engagement engagement(memory == Memory::device ? Need::gpus : Need::drivers);
  std::string why_none;
  if (memory == Memory::device && device && !runtime::is_forked()) {
    const int count = cuda::device_count(why_none);
    if (*device < 0 || (count > 0 && *device >= count)) {
      throw InvalidArgument("Matrix", "device", text("is ", *device, ", but there are ", count, " GPUs"));
    }
    if (count == 0) device.reset();
  } else {
    device = memory == Memory::pageable || !engagement ? std::nullopt : runtime::first_device(why_none);
  }
  if (!device && memory == Memory::device)
    throw DeviceError(text("there is no GPU for ", purpose, ": ", why_none));
  if (!device || bytes == 0) return kernels::allocate_host(bytes, purpose.c_str());

  void* block = nullptr;
  try {
    if (bytes < INT64_MAX) block = cuda::allocate(*device, memory, bytes);
  } catch (const OutOfMemory&) {  // the GPU has no room for a context, without which nothing can be pinned
    if (memory == Memory::device) throw;
    return kernels::allocate_host(bytes, purpose.c_str());
  }
  if (block == nullptr) throw OutOfMemory(bytes, memory == Memory::device ? device : std::nullopt, purpose);
  return {block, [=](void* old) {
            const runtime::Engagement while_freeing(Need::drivers);
            if (while_freeing && !runtime::is_forked()) cuda::release(*device, memory, old);
          }};
} catch (const std::bad_alloc&) {
  throw runtime::host_is_full();
}

}  // namespace

template <class T>
Matrix<T>::Matrix(Index rows, Index cols, Memory memory, std::optional<int> device)
    : allocation_(allocate(rows, cols, sizeof(T), memory, device)),
      view_(static_cast<T*>(allocation_.get()), rows, cols),
      memory_(memory) {}

#define INSTANTIATE(T) template class Matrix<T>;
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE(Index)

}  // namespace tegula
