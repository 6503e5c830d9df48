#include <cmath>
#include <unordered_set>

#include "src/runtime/plan/cores.hpp"
#include "src/runtime/plan/deal.hpp"
#include "src/runtime/plan/steps.hpp"

namespace tegula::runtime {
namespace {

// A core may take a task in any of three cases.
/// It is over in this time, which is little more than a GPU takes to start a task and report its end.
constexpr double short_task_seconds = 100e-6;
/// It takes at most so many times as long as on the GPU with its copies, which then keep the bus from others.
constexpr double most_slowdown_on_a_core = 3;
/// The whole run takes so many times as long, and hardly notices.
constexpr double least_run_per_task = 200;

/// One GPU is done with less work than this before others would have made up for the latency of their copies.
constexpr double least_seconds_to_spread = 5e-3;
/// A task goes to an input that is so many times larger than its output, since that is then cheaper to move.
constexpr Index dominant_input_ratio = 8;

bool is_on_a_device(const Operand& operand) { return operand.storage->array().device.has_value(); }

/// Schedulers place greedily, and one large task on a core would hold up a whole GPU run. So a core gets
/// only a task that is short, or that the GPU would mostly wait for the data of; never one on device data.
bool suits_a_core(const Task& task, const Gpu& gpu, double run_seconds) {
  if (std::ranges::any_of(task.operands, is_on_a_device)) return false;
  const double with_copies = seconds(task, &gpu) + task.operand_bytes() / nominal_host_bandwidth;
  return seconds(task, nullptr) <= std::max({short_task_seconds, most_slowdown_on_a_core * with_copies,
                                             run_seconds / least_run_per_task});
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

bool has_products_for_cores(const std::deque<Task>& graph, const Graph::Rules& rules, Workers& workers) {
  // Split products are faster than the GPU's rates say.
  if (rules.keeps_to_cores || rules.joins_tasks || rules.product_bytes > 0) return false;
  double flops = 0;
  for (const Task& task : graph) {
    if (std::ranges::any_of(task.operands, is_on_a_device)) return false;
    flops += task.cost.flops;
  }
  return cores_shorten(flops, is_mostly_double(graph), workers);
}

/// Whether the work outweighs sending device data to the other GPUs and back.
bool is_worth_spreading(const std::deque<Task>& graph, const Gpu& gpu, bool travels_anyway) {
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
  return work > std::max(travels_anyway ? 0 : travel, least_seconds_to_spread);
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
  const Operand* chosen = &*std::ranges::find_if(
      task.operands, [](const Operand& operand) { return operand.access != Access::read; });
  for (const Operand& operand : task.operands) {
    if (!operand.storage->is_workspace() &&
        tile_bytes_of(operand) > dominant_input_ratio * tile_bytes_of(*chosen))
      chosen = &operand;
  }
  return {chosen->storage, chosen->region.row, chosen->region.col};
}

/// Cuts an array's tiles into so many patches that are equal and about square, and returns the number of this
/// one's. A patch of a product reads only its own rows of one factor and columns of the other.
Index patch_with(Anchor place, Index patches) {
  const Extent size = place.storage->array().extent;
  const Extent tile = place.storage->tiling().tile;
  const Index rows = ceil_div(size.rows, tile.rows);
  const Index cols = ceil_div(size.cols, tile.cols);
  const double aspect = static_cast<double>(size.cols) / static_cast<double>(size.rows);
  const Index bands =
      std::clamp<Index>(std::lround(std::sqrt(aspect * static_cast<double>(patches))), 1, patches);
  // The patches follow each other down the first band of columns, up the second, and so on.
  const Index j = place.col / tile.cols;
  const Index band = j / ceil_div(cols, bands);
  const Index first = band * ceil_div(cols, bands);
  const Index width = std::min(ceil_div(cols, bands), cols - first);
  const Index i = band % 2 == 0 ? place.row / tile.rows : rows - 1 - place.row / tile.rows;
  return (first * rows + i * width + j - first) * patches / (rows * cols);
}

/// Deals the tiles out in turn, unless the caller has, and runs each task where its output is.
/// Left to itself, a greedy policy follows the data to the GPU that got the first task, and hardly leaves it.
void place_with_owners(const std::deque<Task>& graph, const Graph::Rules& rules, std::deque<Gpu>& gpus,
                       Plan& plan) {
  std::vector<int> owners;
  for (int i = 0; i < std::ssize(gpus); ++i) {
    if (plan.lanes[i] > 0) owners.push_back(i);
  }
  // Among more than two GPUs, a greedy policy sends a product's factors to and fro far more than patches do.
  const bool travels_anyway = rules.deals_patches && owners.size() > 2;
  if (owners.size() < 2 || !is_worth_spreading(graph, gpus.front(), travels_anyway)) return;
  std::vector<Index> positions;
  for (std::size_t i = 0; i < graph.size(); ++i) {
    const Anchor anchor = anchor_of(graph[i]);
    const auto [storage, row, col] = anchor;
    const Extent tile = storage->tiling().tile;
    const Index diagonal = graph[i].parts.empty() ? row / tile.rows + col / tile.cols : 0;
    const auto home = std::ranges::find_if(owners, [&, &array = storage->array(), col = col](int gpu) {
      return is_on_several_gpus(array) && array.device_with(col) == gpus[gpu].id;
    });
    const bool stays = home != owners.end() && graph[i].parts.empty();
    const Index turn =
        rules.deals_patches ? patch_with(anchor, std::ssize(owners)) : diagonal % std::ssize(owners);
    plan.tasks[i].gpu = stays ? *home : owners[turn];
    positions.push_back(stays ? col / tile.cols : diagonal);
  }
  if (!rules.deterministic) share_by_ability(graph, positions, gpus, plan);
}

/// cuBLAS rounds an array in place otherwise than a copy of it, which has another alignment. So for the same
/// bits, a task on device data that has no GPU yet goes where that data lies.
void keep_with_device_data(const std::deque<Task>& graph, const std::deque<Gpu>& gpus, Plan& plan) {
  for (std::size_t i = 0; i < graph.size(); ++i) {
    const auto operand = std::ranges::find_if(graph[i].operands, is_on_a_device);
    if (plan.tasks[i].gpu >= 0 || operand == graph[i].operands.end()) continue;
    const auto home =
        std::ranges::find(gpus, *operand->storage->array().device_with(operand->region.col), &Gpu::id);
    if (home != gpus.end() && plan.lanes[home - gpus.begin()] > 0)
      plan.tasks[i].gpu = static_cast<int>(home - gpus.begin());
  }
}

/// Cards of different kinds round differently, so then one of them takes all tasks.
void keep_to_one_kind(const std::deque<Gpu>& gpus, Plan& plan) {
  const auto is_alike = [&](const Gpu& gpu) {
    return gpu.rates == gpus.front().rates && gpu.has_double == gpus.front().has_double;
  };
  if (std::ranges::all_of(gpus, is_alike)) return;
  const auto first_with_room = std::ranges::find_if(plan.lanes, [](int open) { return open > 0; });
  for (TaskPlan& task : plan.tasks) task.gpu = static_cast<int>(first_with_room - plan.lanes.begin());
}

/// For a graph whose schedule has chosen each task's GPU. A task that is not bound to it may go elsewhere.
void place_as_assigned(const std::deque<Task>& graph, const Graph::Rules& rules, const std::deque<Gpu>& gpus,
                       Plan& plan) {
  for (std::size_t i = 0; i < graph.size(); ++i) {
    const auto [gpu, is_binding] = graph[i].assignment.value();
    if (is_binding && plan.lanes[gpu] == 0) throw gpus[gpu].out_of_memory(plan.scratch_bytes, "one task");
    if (is_binding || ((rules.places_tasks || rules.deterministic) && plan.lanes[gpu] > 0))
      plan.tasks[i].gpu = gpu;
  }
}

}  // namespace

void place_tasks(const std::deque<Task>& graph, const Graph::Rules& rules, Workers& workers, Plan& plan) {
  std::deque<Gpu>& gpus = workers.gpus();
  // Beside OpenCL devices, the cores have the panels to do.
  const bool has_cuda = !gpus.empty() && !workers.has_opencl();
  const bool may_use_cores = rules.places_tasks && !rules.keeps_to_gpus && !rules.deterministic;
  if (graph.front().assignment) {
    place_as_assigned(graph, rules, gpus, plan);
  } else if (may_use_cores && has_products_for_cores(graph, rules, workers)) {
    plan.cores_take_products = true;
    for (std::size_t i = 0; i < graph.size(); ++i) plan.tasks[i].on_cpus = !graph[i].urgent;
  } else {
    if (has_cuda && may_use_cores) share_with_cores(graph, workers, plan.tasks);
    if (rules.places_tasks) place_with_owners(graph, rules, gpus, plan);
    if (rules.deterministic) keep_with_device_data(graph, gpus, plan);
    if (rules.deterministic) keep_to_one_kind(gpus, plan);
  }

  const bool all_may_use_cores = !rules.places_tasks && !rules.deterministic;
  GpuSet used;
  for (TaskPlan& task : plan.tasks) {
    for (int place = 0; place < std::ssize(gpus); ++place) {
      if (plan.lanes[place] == 0 || (task.gpu >= 0 && task.gpu != place)) task.able.reset(place);
    }
    task.on_cpus = task.on_cpus || (all_may_use_cores && task.gpu < 0) || task.able.none();
    task.needs_scratch = task.needs_scratch && task.able.any();
    used |= task.able;
  }
  for (std::size_t place = 0; place < gpus.size(); ++place) {
    const bool may_work = used[place] || (!plan.lots.empty() && plan.speeds[place] > 0);
    plan.is_tight = plan.is_tight || (may_work && plan.lanes[place] < std::ssize(gpus[place].lanes));
  }
}

}  // namespace tegula::runtime
