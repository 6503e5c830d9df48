#pragma once

#include <vector>

#include "src/runtime/graph/task.hpp"
#include "src/runtime/starpu/job.hpp"

namespace tegula::runtime {

/// For a task that is about to go to the workers: attaches its tiles, notes which of them it writes, and
/// returns each once. A tile's old entries are fetched unless the task's first use replaces them.
std::vector<TileUse> claim_tiles(const Task& task);

}  // namespace tegula::runtime
