#include "src/runtime/plan/lanes.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "src/runtime/plan/plan.hpp"
#include "src/runtime/plan/tuning.hpp"

namespace tegula::runtime {
namespace {

/// For each lane, how many of the graph's tasks there are up to a certain one in it.
using Marks = std::array<Index, queued_lanes>;

void raise(Marks& marks, const Marks& others) {
  for (int lane = 0; lane < queued_lanes; ++lane) marks[lane] = std::max(marks[lane], others[lane]);
}

class Dependencies {
 public:
  /// The last task in each lane that must precede this one.
  Marks of(const Task& task) {
    Marks needed{};
    for (const Operand& operand : task.operands) {
      for (const Storage::Slot* slot : operand.slots)
        raise(needed, operand.access == Access::read ? uses_[slot].writes : uses_[slot].any);
    }
    return needed;
  }

  void add(const Task& task, Index place, int lane) {
    for (const Operand& operand : task.operands) {
      for (const Storage::Slot* slot : operand.slots) {
        Uses& own = uses_[slot];
        own.any[lane] = place + 1;
        if (operand.access != Access::read) own.writes[lane] = place + 1;
      }
    }
  }

 private:
  struct Uses {
    Marks writes{};
    Marks any{};
  };

  std::unordered_map<const Storage::Slot*, Uses> uses_;
};

bool gains_from_lanes(const std::deque<Task>& tasks, const Graph::Rules& rules, const Gpu& gpu) {
  if (rules.joins_tasks) return std::ranges::any_of(tasks, &Task::is_aside);
  double total = 0;
  for (const Task& task : tasks)
    total += task.cost.flops / (task.cost.single ? gpu.rates.single_flops : gpu.rates.double_flops);
  const bool has_small_tiles = rules.executor != Executor::shortcut;
  return tasks.size() > 1 && !rules.is_sequence && (has_small_tiles || total > tuning::most_shortcut_seconds);
}

}  // namespace

std::vector<LaneStep> deal_out_to_lanes(const std::deque<Task>& tasks, const Graph::Rules& rules,
                                        const Gpu& gpu) {
  std::vector<LaneStep> steps(tasks.size());
  if (!gains_from_lanes(tasks, rules, gpu)) return steps;

  Dependencies dependencies;
  Marks last{};                            // in each lane
  std::array<Marks, queued_lanes> seen{};  // what each lane has waited for
  std::vector<double> ends{0};             // when each task should end, by its mark
  for (Index place = 0; place < std::ssize(tasks); ++place) {
    const Task& task = tasks[place];
    const Marks needed = dependencies.of(task);
    double ready = 0;
    for (const Index mark : needed) ready = std::max(ready, ends[mark]);

    // The lane where it starts first, and of those the one that has idled least, which keeps a chain in one.
    const auto start_in = [&](int lane) {
      return std::pair(std::max(ready, ends[last[lane]]), -ends[last[lane]]);
    };
    int lane = rules.joins_tasks ? static_cast<int>(task.is_aside) : static_cast<int>(!task.urgent);
    for (int other = 2; other < queued_lanes && !rules.joins_tasks && !task.urgent; ++other) {
      if (start_in(other) < start_in(lane)) lane = other;
    }

    steps[place].lane = lane;
    for (int other = 0; other < queued_lanes; ++other) {
      if (other == lane || needed[other] <= seen[lane][other]) continue;
      steps[place].after.push_back(needed[other] - 1);
      steps[needed[other] - 1].is_awaited = true;
    }
    raise(seen[lane], needed);
    ends.push_back(start_in(lane).first + seconds(task, &gpu));
    last[lane] = place + 1;
    dependencies.add(task, place, lane);
  }
  return steps;
}

}  // namespace tegula::runtime
