// The steps that make a Plan, in their order. Each fills in some of its fields.
#pragma once

#include "src/runtime/plan/plan.hpp"

namespace tegula::runtime {

/// Finds the GPUs that could run each task, and the scratch that they need. Beside OpenCL devices there is
/// always a core, and it also takes the tasks that are too large for them.
void find_able_gpus(const std::deque<Task>& graph, Workers& workers, Plan& plan);

/// Sets the budget of each GPU that is `used`, opens as many of its lanes as fit in that, and sets a window
/// if the tiles do not all fit. Throws OutOfMemory if no lane is open.
void fit_in_gpu_memory(const std::deque<Task>& graph, GpuSet used, Workers& workers, Plan& plan);

/// Decides which tasks the cores may run, and narrows down the GPUs that may run each. The plan is tight
/// if one that gets tasks lacks a lane.
void place_tasks(const std::deque<Task>& graph, const Graph::Rules& rules, Workers& workers, Plan& plan);

}  // namespace tegula::runtime
