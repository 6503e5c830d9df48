// On a StarPU that was built for SimGrid nothing is computed or copied. The runtime then calls these, which
// src/simulator/ defines, to let the time pass that it would take.
#pragma once

#include <starpu_config.h>

#include "src/runtime/graph/task.hpp"
#include "src/runtime/trace/trace.hpp"

namespace tegula::runtime {

#ifdef STARPU_SIMGRID
inline constexpr bool is_simulated = true;
#else
inline constexpr bool is_simulated = false;
#endif

/// Whether StarPU's CUDA workers can run our tasks.
inline constexpr bool drives_gpus = TEGULA_WITH_CUDA != 0 || is_simulated;

struct Gpu;

/// On the calling worker, which is a lane of that GPU or, with null, a core.
void simulate(const Task& task, unsigned memory_node, const Gpu* gpu, bool overtakes);
void simulate(const Transfer& transfer);
void simulate_planning(Index tasks);

}  // namespace tegula::runtime
