// StarPU's codelets. Each kind of task has its own, so that policies and StarPU's tools can tell them apart,
// but all call the same functions.
#pragma once

#include <starpu.h>

#include <cstdint>
#include <string_view>

namespace tegula::runtime {

struct Callbacks {
  int (*can_execute)(unsigned worker, starpu_task* task, unsigned implementation);
  double (*microseconds)(starpu_task* task, starpu_perfmodel_arch* arch, unsigned implementation);
  std::uint32_t (*footprint)(starpu_task* task);
  starpu_cpu_func_t on_cpu;
  starpu_cuda_func_t on_cuda;
  starpu_opencl_func_t on_opencl;  ///< waits for its kernels, since StarPU would not notice their failure
};

/// It lasts as long as the process, and so must the name. Its model is the formula or, with `history`, the
/// times that StarPU has measured for each footprint.
starpu_codelet& codelet_for(std::string_view name, bool history, const Callbacks& callbacks);

}  // namespace tegula::runtime
