#include "src/runtime/starpu/codelet.hpp"

#include <map>
#include <mutex>
#include <string>

#include "src/runtime/base/text.hpp"

namespace tegula::runtime {
namespace {

struct Kind {
  std::string symbol;
  starpu_perfmodel model{};
  starpu_codelet codelet{};
};

}  // namespace

starpu_codelet& codelet_for(std::string_view name, bool history, const Callbacks& callbacks) {
  static std::mutex mutex;
  static auto& kinds = *new std::map<std::pair<std::string_view, bool>, Kind>;  // StarPU keeps pointers
  const std::scoped_lock lock(mutex);
  const auto [found, is_new] = kinds.try_emplace({name, history});
  auto& [symbol, model, codelet] = found->second;
  if (!is_new) return codelet;

  symbol = text("tegula_", name);
  model.symbol = symbol.c_str();
  model.type = history ? STARPU_HISTORY_BASED : STARPU_PER_ARCH;
  model.arch_cost_function = history ? nullptr : callbacks.microseconds;
  model.footprint = callbacks.footprint;

  codelet.name = symbol.c_str();
  codelet.model = &model;
  codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
  codelet.flags = STARPU_CODELET_SIMGRID_EXECUTE;
  codelet.can_execute = callbacks.can_execute;
  codelet.cpu_funcs[0] = callbacks.on_cpu;
  codelet.cuda_funcs[0] = callbacks.on_cuda;
  codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
  codelet.opencl_funcs[0] = callbacks.on_opencl;
  return codelet;
}

}  // namespace tegula::runtime
