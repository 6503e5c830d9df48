#include "src/runtime/plan/plan.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_map>
#include <unordered_set>

#include "src/runtime/base/text.hpp"
#include "src/runtime/plan/ability.hpp"
#include "src/runtime/run/execute.hpp"
#include "src/runtime/starpu/bus_model.hpp"

namespace tegula::runtime {
namespace {

constexpr cuda::Rates core_rates{60e9, 30e9, 8e9};
constexpr double task_seconds = 10e-6;
constexpr double gpu_step_seconds = 1e-6;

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
    double rank = 0;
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

/// Schedulers place greedily, and one large task on a core would hold up a whole GPU run. So a core gets
/// only a task that is short, or that the GPU would mostly wait for the data of; never one on device data.
bool suits_a_core(const Task& task, const Gpu& gpu, double run_seconds) {
  const auto on_device = [](const Operand& operand) { return operand.storage->array().device.has_value(); };
  if (std::any_of(task.operands.begin(), task.operands.end(), on_device)) return false;
  const double with_copies = seconds(task, &gpu) + task.operand_bytes() / nominal_host_bandwidth;
  return seconds(task, nullptr) <= std::max({100e-6, 3 * with_copies, run_seconds / 200});
}

/// Cores that wait for tasks slow down the threads that stage copies, and what they take has to travel. So
/// they join in only if most of the work suits them.
void share_with_cores(const std::deque<Task>& graph, Workers& workers, std::vector<TaskPlan>& plans) {
  const Gpu& gpu = workers.gpus().front();
  double run_seconds = 0;
  for (const Task& task : graph)
    run_seconds += seconds(task, &gpu) / static_cast<double>(workers.gpus().size());
  double surplus = 0;
  for (std::size_t i = 0; i < graph.size(); ++i) {
    plans[i].on_cpus = suits_a_core(graph[i], gpu, run_seconds);
    surplus += plans[i].on_cpus ? seconds(graph[i], nullptr) : -seconds(graph[i], nullptr);
  }
  if (surplus > 0) return;
  for (TaskPlan& plan : plans) plan.on_cpus = false;
}

bool is_on_several_gpus(const Array& array) {
  return std::any_of(array.parts.begin(), array.parts.end(),
                     [&](const Array::Part& part) { return part.device != array.device; });
}

/// Bytes of the tiles that a GPU would have to copy.
struct Replicas {
  Index largest = 0;  ///< for one task
  Index all = 0;
  Index staying = 0;  ///< of these, those that are worked on where they lie, and at most pass through
};

Replicas replicas_on(const Gpu& gpu, std::size_t place, const std::deque<Task>& graph,
                     const std::vector<TaskPlan>& plans) {
  std::unordered_map<const Storage::Slot*, const Task*> counted_for;
  Replicas replicas;
  for (std::size_t i = 0; i < graph.size(); ++i) {
    if (!plans[i].able[place]) continue;
    const Task& task = graph[i];
    Index own = 0;
    for (const Operand& operand : task.operands) {
      const Array& array = operand.storage->array();
      for (const Storage::Slot* slot : operand.slots) {
        if (array.device_with(slot->region.col) == gpu.id) continue;
        const Task* const last = std::exchange(counted_for[slot], &task);
        const Index size = MemoryPool::rounded(operand.bytes_of(slot->region));
        if (last != &task) own += size;
        if (last != nullptr) continue;
        replicas.all += size;
        if (is_on_several_gpus(array)) replicas.staying += size;
      }
    }
    replicas.largest = std::max(replicas.largest, own);
  }
  return replicas;
}

/// Whether the work outweighs sending device data to the other GPUs and back.
bool is_worth_spreading(const std::deque<Task>& graph, const Gpu& gpu) {
  if (gpu.opencl) return true;  // its tiles all come from the host
  std::unordered_set<const Storage::Slot*> seen;
  double work = 0;
  double travel = 0;
  for (const Task& task : graph) {
    work += seconds(task, &gpu);
    for (const Operand& operand : task.operands) {
      if (is_on_several_gpus(operand.storage->array())) return true;
      for (const Storage::Slot* slot : operand.slots) {
        if (!operand.storage->array().device || !seen.insert(slot).second) continue;
        travel += 2 * static_cast<double>(operand.bytes_of(slot->region)) / nominal_peer_bandwidth;
      }
    }
  }
  return work > std::max(travel, 5e-3);
}

Index tile_bytes_of(const Operand& operand) {
  Index total = 0;
  for (const Storage::Slot* slot : operand.slots) total += operand.bytes_of(slot->region);
  return total;
}

/// Its first output, unless that is small beside what it reads of the caller's, as a vector is beside a
/// matrix.
Anchor anchor_of(const Task& task) {
  if (task.anchor.storage != nullptr) return task.anchor;
  const Operand* chosen =
      &*std::find_if(task.operands.begin(), task.operands.end(),
                     [](const Operand& operand) { return operand.access != Access::read; });
  for (const Operand& operand : task.operands) {
    if (!operand.storage->is_workspace() && tile_bytes_of(operand) > 8 * tile_bytes_of(*chosen))
      chosen = &operand;
  }
  return {chosen->storage, chosen->region.row, chosen->region.col};
}

/// Deals the tiles out to GPUs of like speed, unless the caller has, and runs each task where its output is.
/// Left to itself, a greedy policy follows the data to the GPU that got the first task, and hardly leaves it.
void place_with_owners(const std::deque<Task>& graph, std::deque<Gpu>& gpus, Plan& plan) {
  std::vector<int> owners;
  for (int i = 0; i < std::ssize(gpus); ++i) {
    const double speed = gpus[i].rates.double_flops / gpus.front().rates.double_flops;
    if (speed < 0.7 || speed > 1.4) return;
    if (plan.lanes[i] > 0) owners.push_back(i);
  }
  if (owners.size() < 2 || !is_worth_spreading(graph, gpus.front())) return;
  for (std::size_t i = 0; i < graph.size(); ++i) {
    const auto [storage, row, col] = anchor_of(graph[i]);
    const Extent tile = storage->tiling().tile;
    const Index diagonal = graph[i].parts.empty() ? row / tile.rows + col / tile.cols : 0;
    const auto home =
        std::find_if(owners.begin(), owners.end(), [&, &array = storage->array(), col = col](int gpu) {
          return is_on_several_gpus(array) && array.device_with(col) == gpus[gpu].id;
        });
    const bool stays = home != owners.end() && graph[i].parts.empty();
    plan.tasks[i].gpu = stays ? *home : owners[diagonal % std::ssize(owners)];
  }
}

/// Cards of different kinds round differently, so then one of them takes all tasks.
void keep_to_one_kind(const std::deque<Gpu>& gpus, Plan& plan) {
  const auto is_alike = [&](const Gpu& gpu) {
    return gpu.rates == gpus.front().rates && gpu.has_double == gpus.front().has_double;
  };
  if (std::all_of(gpus.begin(), gpus.end(), is_alike)) return;
  const auto first_with_room =
      std::find_if(plan.lanes.begin(), plan.lanes.end(), [](int open) { return open > 0; });
  for (TaskPlan& task : plan.tasks) task.gpu = static_cast<int>(first_with_room - plan.lanes.begin());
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

Index scratch_on(const Gpu& gpu, const Task& task) {
  Index total = gpu.opencl ? task.cost.opencl_scratch.value_or(task.cost.gpu_scratch) : task.cost.gpu_scratch;
  for (const Task& part : task.parts) total = std::max(total, scratch_on(gpu, part));
  if (!task.parts.empty()) return total;
  for (const Operand& operand : task.operands) {
    const bool in_place = operand.storage->array().device_with(operand.region.col) == gpu.id;
    if (is_packed(operand, in_place)) total += MemoryPool::rounded(operand.bytes_of(operand.region));
  }
  return total;
}

Plan::Plan(const std::deque<Task>& graph, Graph::Rules rules, Workers& workers) : tasks(graph.size()) {
  std::deque<Gpu>& gpus = workers.gpus();
  const Gpu* const first = gpus.empty() ? nullptr : &gpus.front();
  rank_by_critical_path(graph, first, tasks);

  // Beside OpenCL devices, the cores have the panels to do.
  const bool has_cuda = first != nullptr && !first->opencl;
  if (has_cuda && rules.places_tasks && !rules.keeps_to_gpus && !rules.deterministic)
    share_with_cores(graph, workers, tasks);
  for (std::size_t i = 0; i < graph.size(); ++i) {
    tasks[i].on_cpus = tasks[i].on_cpus || (!rules.places_tasks && !rules.deterministic);
    has_urgent = has_urgent || (graph[i].urgent && rules.places_tasks);
  }
  if (!rules.keeps_to_cores) find_able_gpus(graph, workers, *this);

  scratch_bytes = MemoryPool::rounded(scratch_bytes);
  Index room = 0;
  Index tile_bytes = 0;
  bool fits_on_each = true;
  for (Gpu& gpu : gpus) {
    if (rules.keeps_to_cores) {  // the GPU may be full
      lanes.push_back(0);
      continue;
    }
    const auto [largest, all, staying] = replicas_on(gpu, lanes.size(), graph, tasks);
    const auto all_lanes = static_cast<Index>(gpu.lanes.size());
    const Index per_lane = std::max<Index>(largest + scratch_bytes, 1);
    const Index wanted = std::max(all + all_lanes * scratch_bytes, all_lanes * per_lane);
    const Index budget = gpu.pool.plan(wanted, workers.memory_cap());
    const bool holds_scratch = scratch_bytes <= gpu.largest_block;
    lanes.push_back(holds_scratch ? static_cast<int>(std::min(all_lanes, budget / per_lane)) : 0);
    rooms.push_back({budget - lanes.back() * scratch_bytes, lanes.back() * largest});
    room += rooms.back().tiles;
    if (lanes.back() > 0) {
      fits_on_each = fits_on_each && all <= rooms.back().tiles;
      const Index taken = std::min(all + lanes.back() * scratch_bytes, budget);
      share = std::max(share, static_cast<double>(taken) / static_cast<double>(budget));
    }
    tile_bytes = std::max(tile_bytes, all - staying);
    is_tight = is_tight || lanes.back() < all_lanes;
    if (&gpu != &gpus.back() || *std::max_element(lanes.begin(), lanes.end()) > 0) continue;
    throw gpu.out_of_memory(
        per_lane,
        text("one task, but ", budget == workers.memory_cap() ? "the cap is " : "there is room for ", budget,
             "; a smaller tile size needs less"));
  }
  if (fits_on_each) {
    rooms.clear();
  } else if (tile_bytes > room) {
    window = room / 20 * 17;  // the rest holds tiles on their way home
    // The oldest task keeps the window from moving on.
    for (std::size_t i = 0; i < graph.size(); ++i)
      tasks[i].rank = 1 - static_cast<double>(i) / static_cast<double>(graph.size());
  }
  if (rules.joins_tasks) only_lane = lane_of_this_thread();
  if (!rules.ranks_tasks) {
    for (TaskPlan& task : tasks) task.rank = 0;
  }
  if (rules.places_tasks) place_with_owners(graph, gpus, *this);
  relays_panels = has_cuda && rules.places_tasks && gpus.size() > 2 && !is_tight && !window;
  if (rules.deterministic) keep_to_one_kind(gpus, *this);
  for (TaskPlan& task : tasks) {
    for (int place = 0; place < std::ssize(gpus); ++place) {
      if (lanes[place] == 0 || (task.gpu >= 0 && task.gpu != place)) task.able.reset(place);
    }
    task.on_cpus = task.on_cpus || task.able.none();
    task.needs_scratch = task.needs_scratch && task.able.any();
  }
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
  if (only_lane) return worker.lane == static_cast<int>(*only_lane % open);
  const bool reserves_first_lane = has_urgent && open > 2;
  return worker.lane < open && (!reserves_first_lane || task.urgent == (worker.lane == 0));
}

}  // namespace tegula::runtime
