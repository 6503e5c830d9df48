#include "src/runtime/device/crowding.hpp"

#include <algorithm>

#include "src/runtime/device/cuda.hpp"
#include "src/runtime/device/memory_pool.hpp"

namespace tegula::runtime {
namespace {

/// Enough for StarPU's streams and a small call.
constexpr Index bare_minimum = Index{96} << 20;

/// Beside the lanes. A device that the call can do without must have enough to be worth using.
Index least_room(bool is_needed) { return is_needed ? bare_minimum : MemoryPool::reserve; }

Index free_bytes(int device) { return static_cast<Index>(cuda::free_bytes(device)); }

bool opens_with(int device, Index bytes) {
  try {
    cuda::open(device);
    return free_bytes(device) >= bytes;
  } catch (const OutOfMemory&) {  // not even for a context
    return false;
  }
}

}  // namespace

bool Crowding::is_needed(int device) const {
  return all_are_needed || std::ranges::count(needed, device) > 0;
}

bool Crowding::open(int device) {
  if (!left_out.contains(device) && opens_with(device, least_room(is_needed(device)))) return true;
  left_out.emplace(device, 0);
  return false;
}

CudaLanes Crowding::make_lanes(int device, int count) {
  const Index before = free_bytes(device);
  const Index least = least_room(is_needed(device));
  CudaLanes lanes;
  try {
    while (std::ssize(lanes) < count) lanes.push_back(cuda::make_lane(device));
  } catch (const DeviceError&) {  // cuBLAS does not always say that memory is the cause
    if (free_bytes(device) >= MemoryPool::reserve) throw;
  }
  const Index after = free_bytes(device);
  if (std::ssize(lanes) == count && after >= least) return lanes;
  left_out[device] = std::ssize(lanes) == count ? std::max<Index>(before - after, 0) : before;
  return {};
}

bool Crowding::has_room_now(int device, bool is_needed) const {
  try {
    return opens_with(device, left_out.at(device) + least_room(is_needed));
  } catch (const DeviceError&) {  // another process has taken it for itself
    return false;
  }
}

OutOfMemory Crowding::complaint(int device, bool is_needed) const {
  return {static_cast<std::size_t>(left_out.at(device) + least_room(is_needed)), device,
          "the workers to start there, and less was free"};
}

}  // namespace tegula::runtime
