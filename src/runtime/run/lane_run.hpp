// Queues a graph's kernels behind the work in a stream, and ahead of what follows there. A graph whose tasks
// gain from running side by side branches out into the streams of a lane set, and events stand for its
// dependencies.
#pragma once

#include <array>

#include "src/runtime/plan/lanes.hpp"
#include "src/runtime/run/mirroring.hpp"
#include "src/runtime/run/supervisor.hpp"

namespace tegula::runtime {

class LaneRun {
 public:
  LaneRun(const Graph& graph, Gpu& gpu);

  Mirroring& mirroring() { return mirroring_; }
  /// Of the block for the mirrors and the scratch.
  Index bytes() const;

  /// If it `waits`, it keeps to the graph's condition, and ends with the results on the host. A task that
  /// fails does not make it throw.
  void queue(LaneSet& lanes, Stream stream, std::byte* block, bool waits);
  void throw_first_failure() { supervisor_.throw_first_failure(); }

 private:
  bool branches() const { return used_ != std::array<bool, queued_lanes>{true}; }
  void queue_task(LaneSet& lanes, Stream stream, Index place);
  void branch_out(LaneSet& lanes, Stream stream) const;
  void join(LaneSet& lanes, Stream stream) const;
  void fetch_results(LaneSet& lanes, Stream stream);

  const std::deque<Task>& tasks_;
  Gpu& gpu_;
  Supervisor supervisor_;
  Mirroring mirroring_;
  std::vector<LaneStep> steps_;
  std::array<bool, queued_lanes> used_{};
  std::array<Tile<std::byte>, queued_lanes> scratch_{};
  std::vector<std::size_t> events_;  ///< for each task that is awaited, its number in the lane set
};

}  // namespace tegula::runtime
