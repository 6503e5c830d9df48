// What a graph asks of the host's memory. StarPU aborts if one of its own allocations fails.
#pragma once

#include <deque>
#include <optional>

#include "src/runtime/graph/task.hpp"

namespace tegula::runtime {

bool lies_on_the_host(const std::deque<Task>& tasks);

/// The bytes that must stay free while the workers run the tasks, so many at a time; 0 if memory is not
/// limited. If the limit leaves less, it gives nothing where the calling thread can run them, and else throws
/// OutOfMemory.
std::optional<Index> room_for_workers(const std::deque<Task>& tasks, Index in_flight);

}  // namespace tegula::runtime
