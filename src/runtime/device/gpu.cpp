#include "src/runtime/device/gpu.hpp"

namespace tegula::runtime {
namespace {

MemoryPool::Source memory_of(int device) {
  return {[=] { return static_cast<Index>(cuda::free_bytes(device)); },
          [=](Index bytes) { return cuda::allocate(device, Memory::device, bytes); },
          [=](void* block, Index /*bytes*/) { cuda::release(device, Memory::device, block); }};
}

/// The lanes' streams do not follow the one that the allocator is told of, so a block is used only once that
/// is idle. It is released when its tasks have finished.
MemoryPool::Source memory_of(int device, const Allocator& allocator) {
  const auto free_bytes = [=, &allocator] {
    return static_cast<Index>(allocator.available ? allocator.available(device) : cuda::free_bytes(device));
  };
  const auto allocate = [=, &allocator](Index bytes) -> void* {
    try {
      const cuda::OnDevice scope(device);
      void* const block = allocator.allocate(bytes, device, nullptr);
      if (block != nullptr) cuda::await({}, {Memory::device, device});
      return block;
    } catch (const std::exception&) {  // must not unwind through StarPU
      return nullptr;
    }
  };
  return {free_bytes, allocate,
          [=, &allocator](void* block, Index bytes) { allocator.release(block, bytes, device, nullptr); }};
}

MemoryPool::Source memory_of(opencl::Link& link) {
  return {[&] { return static_cast<Index>(link.describe().free_bytes); },
          [&](Index bytes) { return link.allocate(bytes); },
          [&](void* block, Index bytes) { link.release(block, bytes); }};
}

}  // namespace

Gpu::Gpu(int device, unsigned memory_node, std::unique_ptr<opencl::Link> link)
    : id(device),
      node(memory_node),
      opencl(std::move(link)),
      rates(opencl ? opencl->rates() : cuda::rates(device)),
      pool(opencl      ? memory_of(*opencl)
           : allocator ? memory_of(device, *allocator)
                       : memory_of(device)),
      uploads(device, Staging::Way::up),
      downloads(device, Staging::Way::down) {
  const Device described = describe();
  total_bytes = static_cast<Index>(described.total_bytes);
  has_double = described.has_double;
  if (opencl) {
    largest_block = opencl->largest_block();
  } else {
    context_number = cuda::context_number(device);
    multiprocessors = cuda::multiprocessors(device);
  }
}

Device Gpu::describe() const {
  Device device = opencl ? opencl->describe() : cuda::describe(id);
  device.streams = static_cast<int>(lanes.size());
  device.near_cpus = near_cpus;
  return device;
}

void Gpu::throw_if_full(const DeviceError& error) const {
  try {
    if (static_cast<Index>(cuda::free_bytes(id)) >= MemoryPool::reserve / 2) return;
  } catch (const DeviceError&) {  // the first failure says more
    return;
  }
  throw out_of_memory(MemoryPool::reserve, text("CUDA's own libraries (", error.what(), ")"));
}

void Gpu::drop_idle_lane_sets() {
  std::vector<std::shared_ptr<LaneSet>> idle;  // they outlive the lock
  const std::scoped_lock lock(lane_sets_mutex);
  for (std::shared_ptr<LaneSet>& set : lane_sets) {
    if (set.use_count() == 1) idle.push_back(std::move(set));
  }
  std::erase(lane_sets, nullptr);
}

OutOfMemory Gpu::out_of_memory(Index bytes, const std::string& purpose) const {
  return {static_cast<std::size_t>(bytes), number_of(id), purpose, opencl ? "OpenCL" : "CUDA"};
}

}  // namespace tegula::runtime
