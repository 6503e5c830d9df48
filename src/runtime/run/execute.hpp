// Running one task. A kernel sees each operand as one matrix. An operand of several tiles is that already
// where they all lie in the caller's array; elsewhere it is packed into scratch, and unpacked afterwards.
#pragma once

#include <map>
#include <variant>

#include "src/runtime/graph/task.hpp"

namespace tegula::runtime {

/// Tells the replicas at that memory node what the task writes, so that no more than needed travels.
void note_changes(const Task& task, unsigned node);

/// Where copies of some arrays begin, with no gaps between their columns.
using Mirrors = std::map<const Storage*, std::byte*>;

/// The replicas at a memory node of StarPU's, or else the arrays themselves, but for those with a mirror.
using Place = std::variant<unsigned, const Mirrors*>;

/// On a core, the caller goes through the parts of a joined task.
void execute(const Task& task, kernels::Cpu& worker, Place place);
void execute(const Task& task, kernels::Cuda& worker, Place place);
void execute(const Task& task, kernels::OpenCl& worker, Place place);

}  // namespace tegula::runtime
