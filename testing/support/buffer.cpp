#include "testing/support/buffer.hpp"

#include <cstring>
#include <new>
#include <stdexcept>
#include <string>

#if TEGULA_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace tegula::test {
namespace {

std::shared_ptr<std::byte> allocate(std::size_t bytes, Memory memory, [[maybe_unused]] int device) {
  if (memory == Memory::pageable) {
    return {static_cast<std::byte*>(::operator new(bytes)), [](void* data) { ::operator delete(data); }};
  }
#if TEGULA_WITH_CUDA
  int previous = 0;
  check_cuda(cudaGetDevice(&previous));
  check_cuda(cudaSetDevice(device));
  void* data = nullptr;
  const cudaError_t status =
      memory == Memory::pinned ? cudaMallocHost(&data, bytes) : cudaMalloc(&data, bytes);
  check_cuda(cudaSetDevice(previous));
  check_cuda(status);
  return {static_cast<std::byte*>(data), memory == Memory::pinned ? cudaFreeHost : cudaFree};
#else
  throw std::logic_error("this build has only pageable memory");
#endif
}

}  // namespace

const std::vector<int>& gpus() {
  static const std::vector<int> ids = [] {
    std::vector<int> found;
    for (const Device& device : machine().cuda_devices()) found.push_back(device.id);
    if (!found.empty()) {
      // CUDA cuts small allocations from blocks that take milliseconds to map. These keep one of each alive.
      static const auto* const anchors =
          new std::vector<Buffer>{{1, Memory::pinned, found[0]}, {1, Memory::device, found[0]}};
      static_cast<void>(anchors);
    }
    return found;
  }();
  return ids;
}

std::vector<Memory> memory_kinds() {
  if (gpus().empty()) return {Memory::pageable};
  return {Memory::pageable, Memory::pinned, Memory::device};
}

const char* name_of(Memory memory) {
  if (memory == Memory::pageable) return "pageable";
  return memory == Memory::pinned ? "pinned" : "device";
}

void check_cuda([[maybe_unused]] int status) {
#if TEGULA_WITH_CUDA
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("the test's own CUDA call failed: ") +
                             cudaGetErrorString(static_cast<cudaError_t>(status)));
  }
#endif
}

void copy_bytes(void* to, const void* from, std::size_t bytes, [[maybe_unused]] Memory memory) {
  if (bytes == 0) return;
#if TEGULA_WITH_CUDA
  if (memory == Memory::device) return check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
#endif
  std::memcpy(to, from, bytes);
}

Buffer::Buffer(std::size_t bytes, Memory memory, int device)
    : data_(bytes == 0 ? nullptr : allocate(bytes, memory, device)), size_(bytes), memory_(memory) {}

std::vector<std::byte> Buffer::read() const {
  std::vector<std::byte> bytes(size_);
  copy_bytes(bytes.data(), data(), size_, memory_);
  return bytes;
}

}  // namespace tegula::test
