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

thread_local bool is_one_of_several = false;

}  // namespace

void parallel_for(Index count, Index cost, const std::function<void(Index, Index)>& body) {
  constexpr Index least_work = Index{1} << 17;
  constexpr Index most_threads = 32;  // These loops are bound by memory.
  const Index useful = is_one_of_several ? 1 : std::min({count, count * cost / least_work, most_threads});
  if (useful <= 1) return body(0, count);
  const Index parts = std::min(useful, granted_cores());
  const auto run_part = [&](Index part) {
    is_one_of_several = true;
    body(count * part / parts, count * (part + 1) / parts);
    is_one_of_several = false;
  };
  std::vector<std::jthread> threads;
  for (Index part = 1; part < parts; ++part) threads.emplace_back(run_part, part);
  run_part(0);
}

}  // namespace tegula::cli
