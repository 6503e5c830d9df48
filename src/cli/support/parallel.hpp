// Threads for the work around the library's calls: filling, scanning and checking matrices.
#pragma once

#include <algorithm>
#include <functional>

#include "tegula/types.hpp"

namespace tegula::cli {

/// Calls body(begin, end) on disjoint ranges that cover 0 to count. `cost` is about how many entries one
/// index touches; little work stays on the calling thread, and so does a loop within a loop that has threads.
/// The body must not throw.
void parallel_for(Index count, Index cost, const std::function<void(Index, Index)>& body);

enum class Entries { all, lower };

/// Calls visitor(i, j) for all entries of a matrix, or those with i ≥ j. One thread has all of column j. It
/// goes row by row through a band of columns, so that both a matrix and its transpose stay in the cache.
template <Entries entries = Entries::all, class Visitor>
void for_each_entry(Index rows, Index cols, const Visitor& visitor) {
  constexpr Index band = 64;
  constexpr bool only_lower = entries == Entries::lower;
  parallel_for(cols, rows, [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += band) {
      for (Index i = only_lower ? first : 0; i < rows; ++i) {
        const Index stop = std::min({first + band, end, only_lower ? i + 1 : end});
        for (Index j = first; j < stop; ++j) visitor(i, j);
      }
    }
  });
}

}  // namespace tegula::cli
