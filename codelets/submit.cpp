#include "codelets/submit.hpp"

namespace tegula::task {

void add_task(Graph& graph, const char* name, const Cost& cost, On workers,
              std::unique_ptr<UntypedKernel> kernel, std::initializer_list<UntypedUse> uses) {
  runtime::Task task;
  task.name = name;
  task.cost = cost;
  task.operands.reserve(uses.size());
  for (const UntypedUse& use : uses) {
    if (use.region.rows == 0 || use.region.cols == 0) return;
    task.operands.push_back({use.storage, use.region, use.access});
    task.needs_double = task.needs_double || use.needs_double;
  }

  // Every task has on_cpu, so that owns the kernel. The others hold a plain pointer, which takes no
  // allocation.
  const auto run = [borrowed = kernel.get()](auto& worker, runtime::Buffers buffers) {
    borrowed->run(worker, buffers);
  };
  task.on_cpu = [owned = std::shared_ptr(std::move(kernel))](kernels::Cpu& worker, runtime::Buffers buffers) {
    owned->run(worker, buffers);
  };
  if (TEGULA_WITH_CUDA) task.on_cuda = run;
  if (TEGULA_WITH_OPENCL && workers == On::any_worker) task.on_opencl = run;
  graph.add(std::move(task));
}

}  // namespace tegula::task
