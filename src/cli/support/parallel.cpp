#include "src/cli/support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>
#include <vector>

namespace tegula::cli {
namespace {

Index granted_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

void parallel_for(Index count, Index cost, const std::function<void(Index, Index)>& body) {
  constexpr Index least_work = Index{1} << 17;
  constexpr Index most_threads = 32;  // These loops are bound by memory.
  const Index parts =
      std::max<Index>(1, std::min({count, count * cost / least_work, granted_cores(), most_threads}));
  std::vector<std::jthread> threads;
  for (Index part = 1; part < parts; ++part) {
    threads.emplace_back(std::cref(body), count * part / parts, count * (part + 1) / parts);
  }
  body(0, count / parts);
}

}  // namespace tegula::cli
