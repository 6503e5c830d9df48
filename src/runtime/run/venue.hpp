// Where a call runs: on all workers if it can, and else on the cores or in the calling thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/runtime/starpu/exiting.hpp"
#include "src/runtime/starpu/runtime.hpp"

namespace tegula::runtime {

struct Demand {
  std::vector<int> devices = {};  ///< the CUDA devices on which the call's arrays lie
  bool is_attached = false;       ///< the workers have some of its tiles already
  bool deterministic = false;     ///< its bits must not depend on how full the GPUs are
  bool allows_cores = true;
};

class Venue {
 public:
  /// Starts the runtime if it can, and holds it. Throws if nothing can serve the demand.
  explicit Venue(const Demand& demand = {});

  /// If not, the call runs in the calling thread.
  bool has_workers() const { return hold_.has_value(); }
  const std::string& why_no_workers() const { return why_no_workers_; }

  /// Follows the constructor, for a call that is about to add its tasks. Whether it should keep to the cores,
  /// as the GPUs have filled up. If no core is a worker, it then has no workers.
  bool leave_full_gpus(const Demand& demand);

 private:
  ActingWorkers acting_{nullptr};  ///< it may be nested in a call on a stream
  Engagement engagement_;
  std::optional<Hold> hold_;
  std::string why_no_workers_;
};

}  // namespace tegula::runtime
