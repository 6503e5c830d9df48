// The refusal of a tile size whose graph would outweigh the matrices.
#pragma once

#include "src/runtime/plan/schedule.hpp"

namespace tegula::runtime {

/// For arguments that have their tiles. Throws InvalidArgument if these are too many, or the tasks of an
/// algorithm that may visit each tile once in each of its steps.
void require_moderate_graph(const CallFacts& facts, const Schedule& schedule);

}  // namespace tegula::runtime
