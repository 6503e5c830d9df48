#if TEGULA_WITH_CUDA
#include "src/runtime/run/lane_run.hpp"

#include <algorithm>

#include "src/runtime/device/lane_set.hpp"
#include "src/runtime/plan/plan.hpp"

namespace tegula::runtime {
namespace {

/// The event for branching out and joining. The others are the tasks'.
constexpr std::size_t junction = 0;

}  // namespace

LaneRun::LaneRun(const Graph& graph, Gpu& gpu)
    : tasks_(graph.tasks_),
      gpu_(gpu),
      supervisor_(graph.routine_, tasks_, graph.condition_),
      mirroring_(tasks_),
      steps_(deal_out_to_lanes(tasks_, graph.rules(), gpu)) {
  supervisor_.leave_stages_untimed();
  std::size_t event = junction;
  for (std::size_t i = 0; i < tasks_.size(); ++i) {
    used_[steps_[i].lane] = true;
    Tile<std::byte>& scratch = scratch_[steps_[i].lane];
    const Index bytes = std::max(scratch.rows, MemoryPool::rounded(scratch_on(gpu, tasks_[i])));
    scratch = {nullptr, bytes, 1, bytes};
    events_.push_back(steps_[i].is_awaited ? ++event : junction);
  }
}

Index LaneRun::bytes() const {
  Index total = mirroring_.bytes();
  for (const Tile<std::byte>& scratch : scratch_) total += scratch.rows;
  return total;
}

void LaneRun::queue(LaneSet& lanes, Stream stream, std::byte* block, bool waits) {
  if (tasks_.empty()) return;
  for (Tile<std::byte>& scratch : scratch_) scratch.data = std::exchange(block, block + scratch.rows);
  {
    const kernels::Cuda::Task scope(lanes.lane(0), stream, false, {});
    mirroring_.fill(lanes.lane(0), block);
  }
  branch_out(lanes, stream);
  const auto gated = std::ranges::find_if(tasks_, &Task::conditional) - tasks_.begin();
  supervisor_.run_in_order(gpu_.id, [&](Index place) {
    Interruption::poll();
    gpu_.blame_memory([&] { queue_task(lanes, stream, place); });
    if (waits && place + 1 == gated && gated < std::ssize(tasks_)) {
      join(lanes, stream);
      fetch_results(lanes, stream);
    }
  });
  join(lanes, stream);
  if (waits) fetch_results(lanes, stream);
}

void LaneRun::queue_task(LaneSet& lanes, Stream stream, Index place) {
  const Task& task = tasks_[place];
  const LaneStep& step = steps_[place];
  const Stream own = branches() ? lanes.side_stream(step.lane) : stream;
  for (const Index earlier : step.after) lanes.event(events_[earlier]).hold_up(own);
  {
    // A chain of short kernels would wait behind the other lanes' long ones at every link.
    const bool overtakes = step.lane > 0 && task.cost.steps > 0 && !task.is_aside;
    const kernels::Cuda::Task scope(lanes.lane(step.lane), own, overtakes, scratch_[step.lane]);
    execute(task, lanes.lane(step.lane), &mirroring_.mirrors());
  }
  if (step.is_awaited) lanes.event(events_[place]).put_in(own);
}

void LaneRun::branch_out(LaneSet& lanes, Stream stream) const {
  if (!branches()) return;
  lanes.event(junction).put_in(stream);
  for (int lane = 0; lane < queued_lanes; ++lane) {
    if (used_[lane]) lanes.event(junction).hold_up(lanes.side_stream(lane));
  }
}

void LaneRun::join(LaneSet& lanes, Stream stream) const {
  for (int lane = 0; lane < queued_lanes && branches(); ++lane) {
    if (!used_[lane]) continue;
    lanes.event(junction).put_in(lanes.side_stream(lane));
    lanes.event(junction).hold_up(stream);
  }
}

void LaneRun::fetch_results(LaneSet& lanes, Stream stream) {
  const kernels::Cuda::Task scope(lanes.lane(0), stream, false, {});
  mirroring_.fetch_results(lanes.lane(0));
}

}  // namespace tegula::runtime
#endif
