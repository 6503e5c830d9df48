// What a trace adds up to. docs/traces.md defines the figures.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "src/runtime/trace/trace.hpp"

namespace tegula::runtime {

struct PlacedTask {
  const TracedTask* task = nullptr;
  int lane = 0;  ///< from 0 on each device; calling threads that ran at once get lanes after the CPU workers
};

struct WorkerUse {
  Index tasks = 0;
  Clock::duration busy = {};
};

struct DeviceUse {
  int lanes = 0;
  Clock::duration busy = {};              ///< the mean of the cores, or while any of a GPU's lanes was busy
  std::map<int, WorkerUse> workers = {};  ///< by lane; only those that ran a task
};

struct RouteUse {
  Index transfers = 0;
  Index bytes = 0;
  Clock::duration busy = {};
};

/// Graphs that overlap in time or depend on each other, with their transfers. Most calls are one span.
struct Span {
  Clock::time_point start = Clock::time_point::max();
  Clock::time_point end = Clock::time_point::min();
  std::vector<Index> graphs;
  std::vector<PlacedTask> tasks;           ///< by number
  std::vector<const Transfer*> transfers;  ///< by start
  double flops = 0;

  std::vector<Index> critical_tasks;  ///< their numbers, from the first
  Clock::duration critical_path = {};
  Clock::duration work_bound = {};

  std::map<int, DeviceUse> devices;
  std::map<std::pair<int, int>, RouteUse> routes;  ///< by `from` and `to`

  Clock::duration makespan() const { return end - start; }
  /// The place in `tasks` of the one with that number, or -1.
  Index place_of(Index number) const;
};

/// It points into its trace.
struct Summary {
  Clock::time_point origin = Clock::time_point::max();
  std::vector<Span> spans;  ///< by start
};

Summary summarize(const Trace& trace);

}  // namespace tegula::runtime
