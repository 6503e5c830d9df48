// The plan for a graph that the calling thread queues on one GPU, without the scheduler: the lane of each
// task, and the tasks in other lanes that it must wait for. A lane runs its tasks in program order.
#pragma once

#include <deque>
#include <vector>

#include "src/runtime/device/gpu.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::runtime {

inline constexpr int queued_lanes = 4;

struct LaneStep {
  int lane = 0;                   ///< the first is for the critical path
  std::vector<Index> after = {};  ///< the places of earlier tasks
  bool is_awaited = false;        ///< it is among those of a later task
};

std::vector<LaneStep> deal_out_to_lanes(const std::deque<Task>& tasks, const Graph::Rules& rules,
                                        const Gpu& gpu);

}  // namespace tegula::runtime
