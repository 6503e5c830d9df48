#include "src/runtime/plan/gpu_count.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "src/runtime/plan/scaling_tuning.hpp"
#include "src/runtime/plan/tiling.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

/// Tile matrices stay dealt out between calls, and whoever sets the tiles or the placement wants all workers.
bool may_leave_gpus_out(const CallFacts& facts) {
  return facts.gpus() > 1 && facts.has_cuda() && !facts.most_gpus && facts.on_views && !facts.options.tile &&
         facts.takes_shortcuts() && facts.options.placement.value_or(true);
}

std::vector<int> gpus_for(const CallFacts& facts) {
  return gpus_by_preference([&](int device) {
    return std::ranges::any_of(facts.arguments, [&](const CallFacts::Argument& argument) {
      return has_part_on(argument.storage->array(), device);
    });
  });
}

/// The GPUs that hold some of the arrays, and the bytes of those on the host.
std::pair<Index, double> where_arrays_lie(const CallFacts& facts) {
  double host_bytes = 0;
  for (const CallFacts::Argument& argument : facts.arguments) {
    const Array& array = argument.storage->array();
    host_bytes += array.device ? 0 : static_cast<double>(bytes_of(array));
  }
  const auto holds_some = [&](const Gpu& gpu) {
    return std::ranges::any_of(facts.arguments, [&](const CallFacts::Argument& argument) {
      return has_part_on(argument.storage->array(), gpu.id);
    });
  };
  return {std::ranges::count_if(workers().gpus(), holds_some), host_bytes};
}

bool are_all_linked(const Gpu& first) {
  return std::ranges::all_of(workers().gpus(), [&](const Gpu& other) {
    return other.id == first.id || cuda::has_nvlink(first.id, other.id);
  });
}

Index gpus_worth_using(const CallFacts& facts, const Workload& work, const Gpu& first) {
  const double rate = facts.is_double() ? first.rates.double_flops : first.rates.single_flops;
  const double products = work.flops * (facts.is_complex() ? 4 : 1) / rate;
  const auto [holders, host_bytes] = where_arrays_lie(facts);
  // Each GPU has its own bus for the tiles from the host.
  double count = std::sqrt((products + host_bytes / nominal_host_bandwidth) / work.least_seconds);
  if (count >= 2 && work.shared_entries > 0 && !are_all_linked(first)) {
    const double bytes = work.shared_entries * static_cast<double>(facts.entry_bytes());
    const double ratio = products / (bytes / nominal_host_bandwidth);
    const bool leaves_one_gpu = holders == 1 && host_bytes < bytes;
    const double per_host = leaves_one_gpu ? tuning::gpus_per_holder : tuning::gpus_per_host;
    count = std::min({count, tuning::gpus_per_bus * ratio, std::sqrt(per_host * ratio)});
  }
  const auto useful = static_cast<Index>(std::clamp(count, 1.0, static_cast<double>(facts.gpus())));
  return work.copies_anyway ? useful : std::max(useful, holders);
}

CallFacts limited(CallFacts facts, Index gpus) {
  facts.most_gpus = gpus;
  return facts;
}

}  // namespace

CallFacts on_useful_gpus(const CallFacts& facts, const Workload& work) {
  if (!may_leave_gpus_out(facts)) return facts;
  std::deque<Gpu>& gpus = workers().gpus();
  const std::vector<int> order = gpus_for(facts);
  const Index useful = gpus_worth_using(facts, work, gpus[order.front()]);
  const Index needed = work.held_bytes + tuning::spare_bytes;
  Index room = 0;
  for (Index count = 1; count < facts.gpus() && useful < facts.gpus(); ++count) {
    room += room_on(gpus[order[count - 1]], needed, facts.is_deterministic());
    if (count >= useful && room >= needed) return limited(facts, count);
  }
  return facts;
}

CallFacts on_one_gpu(const CallFacts& facts, Index bytes) {
  if (!may_leave_gpus_out(facts)) return facts;
  Gpu& first = workers().gpus()[gpus_for(facts).front()];
  return bytes <= room_on(first, bytes, facts.is_deterministic()) ? limited(facts, 1) : facts;
}

std::vector<int> gpus_by_preference(const std::function<bool(int device)>& holds_an_array) {
  const std::deque<Gpu>& gpus = workers().gpus();
  std::vector<std::pair<bool, double>> merits;
  merits.reserve(gpus.size());
  for (const Gpu& gpu : gpus) merits.emplace_back(holds_an_array(gpu.id), gpu.rates.double_flops);
  std::vector<int> places(gpus.size());
  std::iota(places.begin(), places.end(), 0);
  static std::atomic<std::size_t> threads = 0;
  thread_local const std::size_t own = threads++;
  std::ranges::rotate(places, places.begin() + static_cast<Index>(own % places.size()));
  std::ranges::stable_sort(places, std::greater<>(), [&](int place) { return merits[place]; });
  return places;
}

}  // namespace tegula::runtime
