#include "src/runtime/run/host_demand.hpp"

#include <algorithm>
#include <unordered_set>

#include "src/runtime/base/limits.hpp"
#include "src/runtime/starpu/simulation.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

// What StarPU allocates, with some to spare. A handle has a record for each pair of its 32 memory nodes.
constexpr Index handle_bytes = Index{32} << 10;
constexpr Index task_bytes = Index{3} << 10;
constexpr Index access_bytes = 256;
constexpr Index other_bytes = Index{16} << 20;

template <class Test>
bool has_array(const std::deque<Task>& tasks, Test test) {
  return std::ranges::any_of(tasks, [&](const Task& task) {
    return std::ranges::any_of(task.operands, [&](const Operand& operand) { return test(*operand.storage); });
  });
}

Index scratch_on_a_core(const Task& task) {
  Index total = task.cost.gpu_scratch;  // the kernels are much alike
  for (const Task& part : task.parts) total = std::max(total, scratch_on_a_core(part));
  for (const Operand& operand : task.operands)
    total += task.parts.empty() && is_packed(operand, true) ? operand.bytes_of(operand.region) : 0;
  return total;
}

Index estimate(const std::deque<Task>& tasks, Index in_flight) {
  std::unordered_set<const Storage::Slot*> new_tiles;
  Index accesses = 0;
  Index scratch = 0;
  for (const Task& task : tasks) {
    scratch = std::max(scratch, scratch_on_a_core(task));
    for (const Operand& operand : task.operands) {
      accesses += std::ssize(operand.slots);
      for (const Storage::Slot* slot : operand.slots) {
        if (!slot->handle) new_tiles.insert(slot);
      }
    }
  }
  const Index each_task = task_bytes + accesses / std::ssize(tasks) * access_bytes;
  return other_bytes + std::ssize(new_tiles) * handle_bytes +
         std::min(std::ssize(tasks), in_flight) * each_task + std::ssize(tasks) * access_bytes +
         workers().cpus() * scratch;
}

}  // namespace

bool lies_on_the_host(const std::deque<Task>& tasks) {
  const auto is_bound = [](const Task& task) { return task.assignment && task.assignment->is_binding; };
  return std::ranges::none_of(tasks, is_bound) &&
         !has_array(tasks, [](const Storage& storage) { return storage.array().device.has_value(); });
}

std::optional<Index> room_for_workers(const std::deque<Task>& tasks, Index in_flight) {
  if (is_simulated || !host_room()) return 0;
  const Index bytes = estimate(tasks, in_flight);
  if (host_room().value_or(bytes) >= bytes) return bytes;
  if (lies_on_the_host(tasks) && !has_array(tasks, std::mem_fn(&Storage::is_attached))) return {};
  throw OutOfMemory(bytes, {}, "scheduling the tasks");
}

}  // namespace tegula::runtime
