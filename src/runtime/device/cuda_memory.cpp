// Finding, allocating and copying memory.
#if TEGULA_WITH_CUDA
#include <array>
#include <climits>

#include "src/runtime/base/text.hpp"
#include "src/runtime/device/cuda_driver.hpp"
#include "src/runtime/device/host.hpp"

namespace tegula::runtime::cuda {
namespace {

/// A plain copy cannot reach another GPU's memory if that comes from cudaMallocAsync or cuMemMap, even with
/// peer access. One that names both devices can.
void queue_peer_copy(Stream stream, Tile<std::byte> from, int source, Tile<std::byte> to, int target) {
  const char* const doing = "copying a matrix between GPUs";
  const auto queue_run = [&](Index col, Index bytes) {
    check(cudaMemcpyPeerAsync(&to(0, col), target, &from(0, col), source, bytes, stream), doing);
  };
  if (to.cols == 1 || (from.ld == from.rows && to.ld == to.rows)) return queue_run(0, to.rows * to.cols);
  if (std::max(from.ld, to.ld) > INT_MAX) {  // the largest pitch that CUDA takes
    for (Index col = 0; col < to.cols; ++col) queue_run(col, to.rows);
    return;
  }
  const auto rows = static_cast<std::size_t>(to.rows);
  const auto cols = static_cast<std::size_t>(to.cols);
  cudaMemcpy3DPeerParms copy{};
  copy.srcPtr = {from.data, static_cast<std::size_t>(from.ld), rows, cols};
  copy.srcDevice = source;
  copy.dstPtr = {to.data, static_cast<std::size_t>(to.ld), rows, cols};
  copy.dstDevice = target;
  copy.extent = {rows, cols, 1};
  check(cudaMemcpy3DPeerAsync(&copy, stream), doing);
}

}  // namespace

Location locate(const void* address) {
  if (driver().attributes == nullptr) return {};
  unsigned type = 0;
  int device = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> values{&type, &device};
  const CUresult status =
      driver().attributes(names.size(), names.data(), values.data(), reinterpret_cast<CUdeviceptr>(address));
  if (is_fault(status) && !is_readable(address))
    throw DeviceError(text("CUDA failed while asking where a matrix lies: ", explain(status)));
  if (status != CUDA_SUCCESS || type == 0) return {};
  return {type == CU_MEMORYTYPE_HOST ? Memory::pinned : Memory::device, std::max(device, 0)};
}

void* allocate(int device, Memory memory, std::size_t bytes) {
  const OnDevice scope(device);
  void* block = nullptr;
  const cudaError_t status = memory == Memory::device ? cudaMalloc(&block, bytes)
                                                      : cudaHostAlloc(&block, bytes, cudaHostAllocPortable);
  if (status != cudaErrorMemoryAllocation) check(status, "allocating memory");
  if (status == cudaSuccess) return block;
  cudaGetLastError();
  return nullptr;
}

void release(int device, Memory memory, void* block) noexcept {
  free_on(device,
          [&] { check(memory == Memory::device ? cudaFree(block) : cudaFreeHost(block), "freeing"); });
}

void copy_now(int device, Tile<std::byte> from, Tile<std::byte> to) {
  const OnDevice scope(device);
  queue_copy(cudaStreamPerThread, from, to);
  check(cudaStreamSynchronize(cudaStreamPerThread), "copying a matrix");
}

void queue_copy(Stream stream, Tile<std::byte> from, Tile<std::byte> to) {
  if (const Location target = locate(to.data); target.memory == Memory::device) {
    const Location source = locate(from.data);
    if (source.memory == Memory::device && source.device != target.device)
      return queue_peer_copy(stream, from, source.device, to, target.device);
  }
  kernels::copy_bytes(stream, from, to);
}

}  // namespace tegula::runtime::cuda
#endif
