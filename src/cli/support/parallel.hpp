// Threads for the work around the library's calls: filling, scanning and checking matrices.
#pragma once

#include <functional>

#include "tegula/types.hpp"

namespace tegula::cli {

/// Calls body(begin, end) on disjoint ranges that cover 0 to count. `cost` is about how many entries one
/// index touches; little work stays on the calling thread. The body must not throw.
void parallel_for(Index count, Index cost, const std::function<void(Index, Index)>& body);

}  // namespace tegula::cli
