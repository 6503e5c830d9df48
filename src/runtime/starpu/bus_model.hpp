// On a host that it has not seen, StarPU measures the buses. That takes seconds, opens every GPU, runs on
// other processes' cores and, unless it is patched, resets the devices with all the program's data on them.
// So it is shown a private folder in which the measurements seem to be done, with nominal rates.
#pragma once

#include <filesystem>
#include <span>

#include "src/runtime/device/host.hpp"

namespace tegula::runtime {

class StarPuVariables;

/// Whether the user has told StarPU where its measurements are, or to make them. It is then left to do so.
bool user_keeps_models();

/// The folder, for as long as StarPU's start needs it.
class BusModel {
 public:
  /// `devices` are the GPUs that will run tasks.
  BusModel(const Topology& topology, std::span<const int> devices, bool on_opencl,
           StarPuVariables& variables);
  BusModel(const BusModel&) = delete;
  BusModel& operator=(const BusModel&) = delete;
  ~BusModel();

  /// Where StarPU looks for SimGrid's platform.
  std::filesystem::path platform_file() const { return folder_ / "bus" / "tegula.platform.v4.xml"; }

 private:
  std::filesystem::path folder_;
};

}  // namespace tegula::runtime
