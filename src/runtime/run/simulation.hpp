// The time that tasks take in a simulation. starpu/simulation.hpp says who defines these.
#pragma once

#include "src/runtime/device/gpu.hpp"
#include "src/runtime/graph/task.hpp"
#include "src/runtime/starpu/simulation.hpp"

namespace tegula::runtime {

/// On the calling worker, which is a lane of that GPU or, with null, a core.
void simulate(const Task& task, unsigned memory_node, const Gpu* gpu, bool overtakes);
void simulate_planning(Index tasks);

}  // namespace tegula::runtime
