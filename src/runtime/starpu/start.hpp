// Starting StarPU on the cores and GPUs that the options and the process's limits allow.
#pragma once

#include <map>
#include <span>
#include <string>

#include "src/runtime/device/crowding.hpp"
#include "src/runtime/settings/profile.hpp"
#include "tegula/runtime.hpp"

namespace tegula::runtime {

/// What was settled and found on the way.
struct Start {
  Options options;  ///< with StarPU's variables in place of those that were unset
  LoadedProfile profile = {};
  Crowding crowding = {};
  std::string why_no_gpu = {};
  /// By CUDA device. They are made beforehand, to see that the device has room for them.
  std::map<int, CudaLanes> lanes = {};
};

/// Leaves StarPU running. Throws NoWorkers if the process's limits allow none. `needed` are CUDA devices with
/// the caller's data.
Start start_starpu(const Options& options, std::span<const int> needed);

/// Whether the user tells StarPU where its workers run.
bool is_bound_by_user();

}  // namespace tegula::runtime
