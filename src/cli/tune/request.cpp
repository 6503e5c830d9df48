#include "src/cli/tune/request.hpp"

#include <algorithm>
#include <cstdlib>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/support/error.hpp"
#include "src/cli/support/memory.hpp"
#include "src/cli/tune/names.hpp"

namespace tegula::cli {
namespace {

bool has(const std::vector<std::string>& words, const char* word) {
  return std::ranges::count(words, word) > 0;
}

bool is_set(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

double bytes_of(const TunedTile& problem) {
  const double entry = problem.precision == 's' ? 4 : problem.precision == 'z' ? 16 : 8;
  return entry * static_cast<double>(problem.n) * static_cast<double>(problem.n);
}

/// Each factorization, precision and memory that is asked for, without an order.
std::vector<TunedTile> kinds_of(const TuneRequest& request, const Machine& node) {
  for (const char* memory : {"pinned", "device"}) {
    if (has(request.where, memory) && node.cuda_devices().empty()) {
      throw BadInput("--where {} needs a GPU: {}", memory, gpu::why_none(node));
    }
  }
  std::vector<std::string> where = request.where;
  if (request.where.empty() && !node.cuda_devices().empty()) where.emplace_back("device");
  if (request.where.empty()) where.emplace_back("host");
  std::vector<TunedTile> kinds;
  for (const std::string& memory : where) {
    for (const std::string& precision : request.precisions) {
      for (const std::string& routine : request.routines) {
        kinds.push_back({routine == "getrf" ? Factorization::lu : Factorization::cholesky, precision.front(),
                         memory == "device"});
      }
    }
  }
  return kinds;
}

}  // namespace

Memory TuneRequest::host_memory() const {
  if (has(where, "host") && has(where, "pinned")) {
    throw BadInput("--where: host and pinned share their tile sizes, so name only one");
  }
  return has(where, "pinned") ? Memory::pinned : Memory::pageable;
}

Index quick_order(const Machine& node) { return node.cuda_devices().empty() ? 1024 : 4096; }

std::vector<TunedTile> problems_of(const TuneRequest& request, const Machine& node) {
  std::vector<TunedTile> problems;
  const auto add = [&](const TunedTile& problem) {
    const auto is_same = [&](const TunedTile& other) { return same_problem(problem, other); };
    if (std::ranges::none_of(problems, is_same)) problems.push_back(problem);
  };
  for (TunedTile problem : kinds_of(request, node)) {
    const double room =
        problem.on_device ? static_cast<double>(node.devices.front().free_bytes) : available_bytes();
    for (const Index n : request.sizes) {
      problem.n = n;
      if (bytes_of(problem) > room) {
        throw BadInput("{} at n = {} needs {} on the {}, but only {} is available", routine_of(problem), n,
                       format_bytes(bytes_of(problem)), memory_of(problem), format_bytes(room));
      }
      add(problem);
    }
    if (!request.sizes.empty()) continue;
    for (problem.n = quick_order(node); bytes_of(problem) <= room / 4; problem.n *= 2) add(problem);
  }
  if (problems.empty())
    throw BadInput("there is too little free memory for the usual sizes; name some with -n");
  return problems;
}

SettingsPlan settings_plan(const Options& set, const Machine& node) {
  SettingsPlan plan;
  if (!set.scheduler && !is_set("STARPU_SCHED")) {
    plan.schedulers = {"tegula", "dmdas", "dmdar", "lws", "prio"};
    std::erase(plan.schedulers, node.scheduler);
  }
  if (!node.cuda_devices().empty() && !set.streams && !is_set("STARPU_NWORKER_PER_CUDA")) {
    plan.streams = {4, 3, 6, 2};
    std::erase(plan.streams, node.devices.front().streams);
  }
  return plan;
}

}  // namespace tegula::cli
