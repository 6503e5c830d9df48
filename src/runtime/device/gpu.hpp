// A device that runs tasks, through CUDA or OpenCL.
#pragma once

#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "src/runtime/base/device_id.hpp"
#include "src/runtime/device/allocator.hpp"
#include "src/runtime/device/memory_pool.hpp"
#include "src/runtime/device/opencl.hpp"
#include "src/runtime/device/staging.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {

// Bytes a second, as PCIe 4 and a modest NVLink have them. Nothing is measured, so these stand for every
// node.
inline constexpr double nominal_host_bandwidth = 25e9;  ///< between the host and a GPU
inline constexpr double nominal_peer_bandwidth = 50e9;  ///< between two GPUs

class LaneSet;

struct Gpu {
  /// `link` is null for a CUDA device.
  Gpu(int device, unsigned memory_node, std::unique_ptr<opencl::Link> link);

  Device describe() const;
  OutOfMemory out_of_memory(Index bytes, const std::string& purpose) const;

  /// Calls `launch`. The vendor's libraries load kernels and take workspaces on demand, and fail in many ways
  /// if there is no room for them. That becomes OutOfMemory.
  template <class Launch>
  void blame_memory(Launch launch) const {
    try {
      launch();
    } catch (const DeviceError& error) {
      throw_if_full(error);
      throw;
    }
  }
  void throw_if_full(const DeviceError& error) const;

  /// Waits for the work that they still have queued.
  void drop_idle_lane_sets();

  int id;  ///< as in device_id.hpp
  unsigned node;
  std::unique_ptr<opencl::Link> opencl;  ///< null for a CUDA device
  cuda::Rates rates;
  Index total_bytes = 0;
  Index largest_block = std::numeric_limits<Index>::max();
  bool has_double = true;
  std::shared_ptr<const Allocator> allocator = process_allocator();  ///< for CUDA, if there is one
  MemoryPool pool;
  /// One for each StarPU worker of this GPU. It is null with OpenCL, and after release_memory() until it is
  /// needed again.
  std::vector<std::shared_ptr<kernels::Cuda>> lanes;

  // With CUDA only.
  std::uint64_t context_number = 0;
  cuda::Multiprocessors multiprocessors;
  std::string near_cpus;
  Staging uploads;
  Staging downloads;
  /// One more lane for shortcuts, made when it is first needed.
  std::shared_ptr<kernels::Cuda> callers_lane;
  std::mutex callers_lane_mutex;
  /// For calls on the callers' streams. One that has another owner too is in use.
  std::vector<std::shared_ptr<LaneSet>> lane_sets;
  std::mutex lane_sets_mutex;
};

}  // namespace tegula::runtime
