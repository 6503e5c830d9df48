// Running one task. A kernel sees each operand as one matrix. An operand of several tiles is that already
// where they all lie in the caller's array; elsewhere it is packed into scratch, and unpacked afterwards.
#pragma once

#include <optional>

#include "src/runtime/task.hpp"

namespace tegula::runtime {

/// Whether the operand is packed for a worker that does, or does not, use the caller's array in place.
bool is_packed(const Operand& operand, bool in_place);

/// Runs the task on the replicas at a memory node, or, without one, on the arrays themselves.
void execute(const Task& task, kernels::Cpu& worker, std::optional<unsigned> node);
void execute(const Task& task, kernels::Cuda& worker, unsigned node);

}  // namespace tegula::runtime
