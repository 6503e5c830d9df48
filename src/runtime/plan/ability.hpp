// Which GPUs could run a task at all.
#pragma once

#include "src/runtime/plan/plan.hpp"

namespace tegula::runtime {

/// Finds the GPUs that could run each task, and the scratch that they need. Beside OpenCL devices there is
/// always a core, and it also takes the tasks that are too large for them.
void find_able_gpus(const std::deque<Task>& graph, Workers& workers, Plan& plan);

}  // namespace tegula::runtime
