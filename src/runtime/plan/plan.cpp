#include "src/runtime/plan/plan.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "src/runtime/plan/gpu_count.hpp"
#include "src/runtime/plan/steps.hpp"

namespace tegula::runtime {
namespace {

/// What StarPU takes to pass from a task to one that depends on it.
constexpr double task_seconds = 10e-6;
/// A dependent step within a GPU's kernel, such as a sum over the whole grid.
constexpr double gpu_step_seconds = 1e-6;

/// With fewer, one lane would be left for all updates, and nothing could fill the gaps between its kernels.
constexpr int least_lanes_to_reserve = 3;

/// Walks the graph backward. A task precedes the next writer of each of its tiles, and if it writes the
/// tile, also the readers before that writer.
void rank_by_critical_path(const std::deque<Task>& graph, const Gpu* gpu, std::vector<TaskPlan>& plans) {
  struct Later {
    double writer = 0;
    double any = 0;
  };
  std::unordered_map<const Storage::Slot*, Later> later;
  double longest = 0;
  for (std::size_t i = graph.size(); i-- > 0;) {
    double rank = graph[i].is_awaited_elsewhere ? longest : 0;
    for (const Operand& operand : graph[i].operands) {
      for (const Storage::Slot* slot : operand.slots) {
        rank = std::max(rank, operand.access == Access::read ? later[slot].writer : later[slot].any);
      }
    }
    rank += seconds(graph[i], gpu);
    for (const Operand& operand : graph[i].operands) {
      for (const Storage::Slot* slot : operand.slots) {
        Later& after = later[slot];
        after.any = std::max(after.any, rank);
        if (operand.access != Access::read) after.writer = rank;
      }
    }
    plans[i].rank = rank;
    longest = std::max(longest, rank);
  }
  for (TaskPlan& plan : plans) plan.rank /= longest;
}

/// The oldest task keeps a window from moving on, so it comes first.
void rank_by_age(std::vector<TaskPlan>& plans) {
  for (std::size_t i = 0; i < plans.size(); ++i)
    plans[i].rank = 1 - static_cast<double>(i) / static_cast<double>(plans.size());
}

void rank_tasks(const std::deque<Task>& graph, const Graph::Rules& rules, Workers& workers, Plan& plan) {
  if (!rules.ranks_tasks) return;
  if (plan.window) return rank_by_age(plan.tasks);
  rank_by_critical_path(graph, workers.gpus().empty() ? nullptr : &workers.gpus().front(), plan.tasks);
}

/// As many as the schedule has counted on.
GpuSet gpus_in_use(const std::deque<Task>& graph, const Graph::Rules& rules, Workers& workers) {
  const Index all = std::ssize(workers.gpus());
  GpuSet used;
  if (rules.gpus == 0 || rules.gpus >= all) return used.set() >> (used.size() - all);
  const std::vector<int> places = gpus_by_preference([&](int device) {
    return std::ranges::any_of(graph, [&](const Task& task) {
      return std::ranges::any_of(task.operands, [&](const Operand& operand) {
        return has_part_on(operand.storage->array(), device);
      });
    });
  });
  for (Index i = 0; i < rules.gpus; ++i) used.set(places[i]);
  return used;
}

/// So that the chains of different threads run side by side.
unsigned lane_of_this_thread() {
  static std::atomic<unsigned> threads = 0;
  thread_local const unsigned own = threads++;
  return own;
}

}  // namespace

double seconds(const Task& task, const Gpu* gpu) {
  const cuda::Rates& rates = gpu != nullptr ? gpu->rates : core_rates;
  const double latency = gpu != nullptr ? static_cast<double>(task.cost.steps) * gpu_step_seconds : 0;
  return task_seconds + latency + task.operand_bytes() / rates.bytes +
         task.cost.flops / (task.cost.single ? rates.single_flops : rates.double_flops);
}

bool is_mostly_double(const std::deque<Task>& graph) {
  double surplus = 0;
  for (const Task& task : graph) surplus += task.cost.single ? -task.cost.flops : task.cost.flops;
  return surplus >= 0;
}

Index scratch_on(const Gpu& gpu, const Task& task) {
  Index total = gpu.opencl ? task.cost.opencl_scratch.value_or(task.cost.gpu_scratch) : task.cost.gpu_scratch;
  for (const Task& part : task.parts) total = std::max(total, scratch_on(gpu, part));
  if (!task.parts.empty()) return total;
  total += task.product_bytes;
  for (const Operand& operand : task.operands) {
    const bool in_place = operand.storage->array().device_with(operand.region.col) == gpu.id;
    if (is_packed(operand, in_place)) total += MemoryPool::rounded(operand.bytes_of(operand.region));
  }
  return total;
}

Plan::Plan(const std::deque<Task>& graph, const Graph::Rules& rules, Workers& workers) : tasks(graph.size()) {
  lanes.resize(workers.gpus().size());
  if (!rules.keeps_to_cores) {  // or the GPUs may be too full to ask
    find_able_gpus(graph, workers, *this);
    fit_in_gpu_memory(graph, gpus_in_use(graph, rules, workers), workers, *this);
  }
  rank_tasks(graph, rules, workers, *this);
  place_tasks(graph, rules, workers, *this);

  has_urgent = rules.places_tasks && std::ranges::any_of(graph, &Task::urgent);
  if (rules.joins_tasks) only_lane = lane_of_this_thread();
  // With two GPUs there is nobody to pass a panel on to. It still leaves as soon as it is written, but a
  // look-ahead sees to that anyway. Short of memory there is no room for it early.
  const bool gains = std::ranges::count_if(lanes, std::identity()) > (has_urgent ? 2 : 1);
  relays_panels =
      rules.places_tasks && gains && !workers.has_opencl() && !is_tight && !window && !cores_take_products;
}

std::optional<unsigned> Plan::node_of(Index task, Workers& workers) const {
  const TaskPlan& own = tasks[task];
  if (own.on_cpus || (own.gpu < 0 && workers.gpus().size() > 1)) return {};
  return workers.gpus()[std::max(own.gpu, 0)].node;
}

bool Plan::allows(const Task& task, const TaskPlan& own, const Worker& worker) const {
  if (worker.gpu < 0) return worker.is_core && own.on_cpus;
  if (!own.able[worker.gpu]) return false;
  const int open = lanes[worker.gpu];
  if (only_lane) return worker.lane == static_cast<int>((*only_lane + (task.is_aside ? 1 : 0)) % open);
  const bool reserves_first_lane = has_urgent && open >= least_lanes_to_reserve;
  return worker.lane < open && (!reserves_first_lane || task.urgent == (worker.lane == 0));
}

}  // namespace tegula::runtime
