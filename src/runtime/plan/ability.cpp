#include <algorithm>
#include <unordered_set>

#include "src/runtime/plan/steps.hpp"

namespace tegula::runtime {
namespace {

/// Scratch is as large as the largest task's and stays for the whole graph, so an OpenCL device takes no task
/// whose scratch is more than this part of its budget.
constexpr Index scratch_divisor = 3;

/// An OpenCL device lacks some kernels, perhaps double precision, and buffers beyond some size.
bool has_all_for(const Gpu& gpu, const Task& task) {
  if (!task.parts.empty())
    return std::ranges::all_of(task.parts, [&](const Task& part) { return has_all_for(gpu, part); });
  Index largest = scratch_on(gpu, task);
  for (const Operand& operand : task.operands) {
    for (const Storage::Slot* slot : operand.slots)
      largest = std::max(largest, operand.bytes_of(slot->region));
  }
  return task.on_opencl && (gpu.has_double || !task.needs_double) &&
         MemoryPool::rounded(largest) <= gpu.largest_block;
}

/// Without CUDA in the build no task has a kernel for it, and its GPUs are only simulated.
bool lacks_cuda_kernel(const Task& task) {
  return TEGULA_WITH_CUDA != 0 &&
         std::ranges::any_of(task.kernel_tasks(), [](const Task& part) { return !part.on_cuda; });
}

Index tile_bytes_of(const Task& task) {
  std::unordered_set<const Storage::Slot*> seen;
  Index total = 0;
  for (const Operand& operand : task.operands) {
    for (const Storage::Slot* slot : operand.slots)
      total += seen.insert(slot).second ? MemoryPool::rounded(operand.bytes_of(slot->region)) : 0;
  }
  return total;
}

}  // namespace

void find_able_gpus(const std::deque<Task>& graph, Workers& workers, Plan& plan) {
  std::vector<Index> budgets;
  for (Gpu& gpu : workers.gpus()) {
    const std::size_t place = budgets.size();
    budgets.push_back(gpu.opencl ? gpu.pool.plan(gpu.total_bytes, workers.memory_cap()) : 0);
    for (std::size_t i = 0; i < graph.size(); ++i) {
      const Index scratch = scratch_on(gpu, graph[i]);
      if (gpu.opencl && (!has_all_for(gpu, graph[i]) || scratch > budgets.back() / scratch_divisor)) continue;
      if (!gpu.opencl && lacks_cuda_kernel(graph[i])) continue;
      plan.tasks[i].able.set(place);
      plan.tasks[i].needs_scratch = plan.tasks[i].needs_scratch || scratch > 0;
      plan.scratch_bytes = std::max(plan.scratch_bytes, scratch);
    }
  }
  plan.scratch_bytes = MemoryPool::rounded(plan.scratch_bytes);
  for (std::size_t i = 0; i < graph.size() && workers.has_opencl(); ++i) {
    const Index needed = tile_bytes_of(graph[i]) + plan.scratch_bytes;
    for (std::size_t place = 0; place < budgets.size(); ++place) {
      if (needed > budgets[place]) plan.tasks[i].able.reset(place);
    }
  }
}

}  // namespace tegula::runtime
