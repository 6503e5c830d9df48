#include "src/runtime/trace/summary.hpp"

#include <algorithm>
#include <iterator>

namespace tegula::runtime {
namespace {

struct Interval {
  Clock::time_point start = Clock::time_point::max();
  Clock::time_point end = Clock::time_point::min();
};

template <class Whole, class Part>
void extend(Whole& whole, const Part& part) {
  whole.start = std::min(whole.start, part.start);
  whole.end = std::max(whole.end, part.end);
}

/// The time that lies in at least one of them.
Clock::duration covered(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::start);
  Clock::duration total = {};
  Clock::time_point reached = Clock::time_point::min();
  for (const auto& [start, end] : intervals) {
    if (end <= reached) continue;
    total += end - std::max(start, reached);
    reached = end;
  }
  return total;
}

/// From the start of each graph, or of one that it waited for, to its end. The tasks are sorted by number.
std::map<Index, Interval> reach_of_graphs(const std::vector<const TracedTask*>& tasks) {
  std::map<Index, Interval> reach;
  for (const TracedTask* task : tasks) {
    Interval& interval = reach[task->graph];
    extend(interval, task->run);
    for (const Index number : task->after) {
      const auto earlier = std::ranges::lower_bound(tasks, number, {}, &TracedTask::number);
      if (earlier != tasks.end() && (*earlier)->number == number) extend(interval, (*earlier)->run);
    }
  }
  return reach;
}

/// StarPU numbers the CPU workers after the GPUs' lanes. This much less puts them from 0 up to their count.
int offset_of_cores(const Trace& trace) {
  const auto cores = std::ranges::find(trace.processors, the_host, &Trace::Processor::device);
  if (cores == trace.processors.end()) return 0;
  int offset = 0;
  for (const TracedTask& task : trace.tasks) {
    if (task.run.device == the_host) offset = std::max(offset, task.run.lane + 1 - cores->workers);
  }
  return offset;
}

std::vector<Span> group_tasks(const Trace& trace) {
  std::vector<const TracedTask*> tasks;
  tasks.reserve(trace.tasks.size());
  for (const TracedTask& task : trace.tasks) tasks.push_back(&task);
  std::ranges::sort(tasks, {}, &TracedTask::number);

  std::multimap<Clock::time_point, std::pair<Index, Interval>> by_start;
  for (const auto& graph : reach_of_graphs(tasks)) by_start.emplace(graph.second.start, graph);

  std::vector<Span> spans;
  std::map<Index, std::size_t> span_of_graph;
  for (const auto& [start, entry] : by_start) {
    const auto& [graph, reach] = entry;
    if (spans.empty() || (start >= spans.back().end && start > spans.back().start)) spans.emplace_back();
    extend(spans.back(), reach);
    span_of_graph[graph] = spans.size() - 1;
  }
  for (const auto& [graph, span] : span_of_graph) spans[span].graphs.push_back(graph);
  const int offset = offset_of_cores(trace);
  for (const TracedTask* task : tasks) {
    const Run& run = task->run;
    Span& span = spans[span_of_graph[task->graph]];
    span.tasks.push_back({task, run.device == the_host ? std::max(run.lane - offset, 0) : run.lane});
    span.flops += task->flops;
  }
  return spans;
}

/// Between two spans, a copy to the host holds results of the earlier, and any other serves the later.
void add_transfers(std::vector<Span>& spans, const Trace& trace) {
  for (const Transfer& transfer : trace.transfers) {
    const auto next = std::ranges::upper_bound(spans, transfer.start, {}, &Span::start);
    const bool is_of_earlier = next != spans.begin() && (next == spans.end() || transfer.to == the_host ||
                                                         transfer.start < std::prev(next)->end);
    (is_of_earlier ? std::prev(next) : next)->transfers.push_back(&transfer);
  }
  for (Span& span : spans) {
    std::ranges::sort(span.transfers, {}, &Transfer::start);
    for (const Transfer* transfer : span.transfers) extend(span, *transfer);
  }
}

void count_lanes(Span& span, const Trace& trace) {
  for (const Trace::Processor& processor : trace.processors) {
    if (processor.workers > 0) span.devices[processor.device].lanes = processor.workers;
  }
  for (const auto& [task, lane] : span.tasks) {
    int& lanes = span.devices[task->run.device].lanes;
    lanes = std::max(lanes, lane + 1);
  }
}

/// Calling threads all report the host's lane 0.
void separate_calling_threads(Span& span) {
  std::multimap<Clock::time_point, PlacedTask*> by_start;
  for (PlacedTask& placed : span.tasks) {
    const Run& run = placed.task->run;
    if (run.device == the_host && placed.lane == 0) by_start.emplace(run.start, &placed);
  }
  std::map<int, Clock::time_point> busy_until = {{0, Clock::time_point::min()}};
  for (const auto& [start, placed] : by_start) {
    const Run& run = placed->task->run;
    if (run.end == run.start) continue;
    const auto free =
        std::ranges::find_if(busy_until, [&](const auto& lane) { return lane.second <= run.start; });
    placed->lane = free != busy_until.end() ? free->first : span.devices[the_host].lanes++;
    busy_until[placed->lane] = run.end;
  }
}

void measure_devices(Span& span) {
  std::map<int, std::map<int, std::vector<Interval>>> runs;
  for (const auto& [task, lane] : span.tasks) {
    runs[task->run.device][lane].push_back({task->run.start, task->run.end});
  }
  for (const auto& [device, lanes] : runs) {
    DeviceUse& use = span.devices[device];
    Clock::duration sum = {};
    std::vector<Interval> all;
    for (const auto& [lane, intervals] : lanes) {
      use.workers[lane] = {std::ssize(intervals), covered(intervals)};
      sum += use.workers[lane].busy;
      all.insert(all.end(), intervals.begin(), intervals.end());
    }
    use.busy = device == the_host ? sum / use.lanes : covered(all);
  }
}

void measure_routes(Span& span) {
  std::map<std::pair<int, int>, std::vector<Interval>> copies;
  for (const Transfer* transfer : span.transfers) {
    const std::pair route(transfer->from, transfer->to);
    ++span.routes[route].transfers;
    span.routes[route].bytes += transfer->bytes;
    copies[route].push_back({transfer->start, transfer->end});
  }
  for (auto& [route, intervals] : copies) span.routes[route].busy = covered(std::move(intervals));
}

/// A core's second is not a GPU's, so each kind of processor shares out its own work.
Clock::duration work_bound(const Span& span) {
  Clock::duration on_cores = {};
  Clock::duration on_gpus = {};
  int gpus = 0;
  for (const auto& [device, use] : span.devices) {
    (device == the_host ? on_cores : on_gpus) += use.busy;
    if (device != the_host) ++gpus;
  }
  return std::max(on_cores, on_gpus / std::max(gpus, 1));
}

void find_critical_path(Span& span) {
  struct Chain {
    Clock::duration length;
    Index previous;
  };
  std::vector<Chain> ending_at;
  ending_at.reserve(span.tasks.size());
  for (const PlacedTask& placed : span.tasks) {
    const Run& run = placed.task->run;
    Chain best = {run.end - run.start, -1};
    for (const Index number : placed.task->after) {
      const Index place = span.place_of(number);
      if (place < 0 || place >= std::ssize(ending_at)) continue;
      // A task's end may be noticed after the next has begun. That time counts once.
      const Clock::time_point start = std::max(run.start, span.tasks[place].task->run.end);
      const Clock::duration length = ending_at[place].length + (run.end - start);
      if (length >= best.length) best = {length, place};
    }
    ending_at.push_back(best);
  }
  const auto longest = std::ranges::max_element(ending_at, {}, &Chain::length);
  span.critical_path = longest->length;
  for (Index place = longest - ending_at.begin(); place >= 0; place = ending_at[place].previous) {
    span.critical_tasks.push_back(span.tasks[place].task->number);
  }
  std::reverse(span.critical_tasks.begin(), span.critical_tasks.end());
}

}  // namespace

Index Span::place_of(Index number) const {
  const auto found = std::partition_point(
      tasks.begin(), tasks.end(), [&](const PlacedTask& placed) { return placed.task->number < number; });
  return found != tasks.end() && found->task->number == number ? found - tasks.begin() : -1;
}

Summary summarize(const Trace& trace) {
  Summary summary = {.spans = group_tasks(trace)};
  add_transfers(summary.spans, trace);
  for (Span& span : summary.spans) {
    summary.origin = std::min(summary.origin, span.start);
    count_lanes(span, trace);
    separate_calling_threads(span);
    measure_devices(span);
    measure_routes(span);
    span.work_bound = work_bound(span);
    find_critical_path(span);
  }
  return summary;
}

}  // namespace tegula::runtime
