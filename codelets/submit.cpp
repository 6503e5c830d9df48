#include "codelets/submit.hpp"

namespace tegula::task {

void add_task(Graph& graph, const char* name, const Cost& cost, const UntypedKernel& kernel,
              std::initializer_list<UntypedUse> uses) {
  runtime::Task task;
  task.name = name;
  task.cost = cost;
  task.operands.reserve(uses.size());
  for (const UntypedUse& use : uses) {
    if (use.region.rows == 0 || use.region.cols == 0) return;
    task.operands.push_back({use.storage, use.region, use.access});
    task.needs_double = task.needs_double || use.needs_double;
  }
  const auto bound = [&](auto* run) {
    return [run, bytes = kernel.bytes](auto& worker, runtime::Buffers buffers) {
      run(bytes.data(), worker, buffers);
    };
  };
  task.on_cpu = bound(kernel.on_cpu);
  if (kernel.on_cuda != nullptr) task.on_cuda = bound(kernel.on_cuda);
  if (kernel.on_opencl != nullptr) task.on_opencl = bound(kernel.on_opencl);
  graph.add(std::move(task));
}

}  // namespace tegula::task
