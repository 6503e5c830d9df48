#include "src/runtime/plan/stack_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/runtime/plan/stack_tuning.hpp"
#include "src/runtime/plan/tiling.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

double times(const Cohort& cohort, double each) { return static_cast<double>(cohort.count) * each; }

double total_flops(std::span<const Cohort> cohorts) {
  double total = 0;
  for (const Cohort& cohort : cohorts) total += times(cohort, cohort.flops);
  return total;
}

Index order_of(const Cohort& cohort) { return std::min(cohort.size.rows, cohort.size.cols); }

/// Cuts a cohort into a multiple of `multiple` chunks of equal counts, none above `most`.
void cut(const CallFacts& facts, std::size_t place, const Cohort& cohort, Index most, Index multiple,
         std::vector<Chunk>& chunks) {
  most = std::clamp<Index>(most, 1,
                           std::min(facts.options.tile.value_or(cohort.count), tuning::most_chunk_members));
  const Index pieces = std::min(round_up(ceil_div(cohort.count, most), multiple), cohort.count);
  for (Index piece = 0, first = 0; piece < pieces; ++piece) {
    const Index count = (cohort.count - first) / (pieces - piece);
    chunks.push_back({place, first, count});
    first += count;
  }
}

void schedule_on_cores(const CallFacts& facts, std::span<const Cohort> cohorts, StackSchedule& schedule) {
  const bool has_devices = facts.gpus() > 0;
  const int cores = facts.is_deterministic() ? tuning::usual_cores : facts.has_workers ? workers().cpus() : 1;
  const double share = total_flops(cohorts) / std::max(cores, 1);
  const double chunk_flops = std::clamp(share / tuning::chunks_per_core, tuning::least_core_chunk_flops,
                                        tuning::most_core_chunk_flops);
  for (std::size_t place = 0; place < cohorts.size(); ++place) {
    const Cohort& cohort = cohorts[place];
    const bool is_large = cohort.most_entries > tuning::small_call_entries;
    // So many cores are what one call keeps busy.
    const Index busy = std::clamp<Index>(
        std::max(cohort.size.rows, cohort.size.cols) / tuning::rows_per_busy_core, 1, std::max(cores - 1, 1));
    const bool straggles = cohort.flops >= share && cohort.count <= busy;
    if (is_large && (has_devices || straggles || cohort.most_entries > tuning::most_entries_on_a_core)) {
      schedule.singly.push_back(place);
    } else {
      cut(facts, place, cohort, std::llround(chunk_flops / std::max(cohort.flops, 1.0)), 1, schedule.chunks);
    }
  }
  schedule.rules.keeps_to_cores = true;
  if (schedule.rules.executor == Executor::shortcut) schedule.rules.executor = Executor::workers;
}

/// A GPU as the schedule sees it.
struct Taker {
  int place;
  const Gpu* gpu;
  Index room;
  double seconds = 0;  ///< of the chunks that it has so far
};

double seconds_on(const CallFacts& facts, const Gpu& gpu, const Cohort& cohort) {
  const double peak = facts.is_double() ? gpu.rates.double_flops : gpu.rates.single_flops;
  return cohort.flops / (peak * tuning::stack_share_of_peak);
}

Index bytes_of_member(const Cohort& cohort, bool travels) {
  return cohort.work_bytes + cohort.host_bytes + (travels ? cohort.device_bytes : 0) +
         tuning::member_extra_bytes;
}

/// With fewer members, a chunk is slower than a call on each.
Index least_count(const Cohort& cohort) {
  const Index side = std::max(cohort.size.rows, cohort.size.cols);
  return std::min(1 + side / tuning::rows_per_needed_member, tuning::most_needed_members);
}

bool goes_singly(const Cohort& cohort, Index gpus) {
  // The products with vectors of one member take longer than all of a call on it. Several GPUs would not
  // share that call.
  const double cube = std::pow(static_cast<double>(order_of(cohort)) / tuning::most_reduced_order, 3);
  return cohort.count < least_count(cohort) || cohort.is_scattered ||
         cohort.most_entries > tuning::most_member_entries || order_of(cohort) > tuning::most_member_order ||
         cohort.reduction * cube > static_cast<double>(gpus);
}

/// Those that may take the cohort's chunks.
std::vector<Taker*> takers_of(const CallFacts& facts, const Cohort& cohort, double all_flops,
                              std::vector<Taker>& all) {
  const Gpu& first = *all.front().gpu;
  const double each = seconds_on(facts, first, cohort);
  const double travel = static_cast<double>(cohort.device_bytes) / nominal_peer_bandwidth;
  const double uploads = times(cohort, static_cast<double>(cohort.host_bytes)) / nominal_host_bandwidth;
  const double on_one = each / cohort.flops * all_flops + uploads;
  const bool spreads = !cohort.is_bound && on_one > tuning::least_seconds_to_spread_stack &&
                       travel < tuning::most_travel_per_work * each;
  const Index most_room = std::ranges::max_element(all, {}, &Taker::room)->room;
  std::vector<Taker*> chosen;
  for (Taker& taker : all) {
    const bool is_home = cohort.device == taker.gpu->id;
    const bool is_alike = taker.gpu->rates == first.rates || !facts.is_deterministic();
    const bool is_crowded = taker.room < most_room / tuning::most_room_ratio;
    const bool is_wanted =
        is_home || (!is_crowded && ((spreads && is_alike) || (!cohort.device && chosen.empty())));
    if (is_wanted && bytes_of_member(cohort, !is_home) <= taker.room) chosen.push_back(&taker);
  }
  return chosen;
}

void schedule_on_gpus(const CallFacts& facts, std::span<const Cohort> cohorts, StackSchedule& schedule) {
  // Asking a GPU for its room is slow, and is spared if its pool has this much from the last call.
  double bytes = 0;
  for (const Cohort& cohort : cohorts) {
    const Index copied = cohort.host_bytes + (facts.gpus() > 1 ? cohort.device_bytes : 0);
    bytes += times(cohort, static_cast<double>(cohort.work_bytes + copied));
  }
  const auto wanted =
      static_cast<Index>(std::min<double>(bytes, tuning::most_chunk_bytes * tuning::room_per_chunk));
  std::vector<Taker> all;
  for (Gpu& gpu : workers().gpus()) {
    const Index room = room_on(gpu, wanted, facts.is_deterministic());
    // The largest scratch and the largest tiles may be those of different chunks.
    all.push_back({static_cast<int>(all.size()), &gpu, room / 2 - tuning::chunk_extra_bytes});
  }

  const double all_flops = total_flops(cohorts);
  std::vector<std::size_t> largest_first(cohorts.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater(),
                           [&](std::size_t place) { return cohorts[place].flops; });
  for (const std::size_t place : largest_first) {
    const Cohort& cohort = cohorts[place];
    const std::vector<Taker*> takers = takers_of(facts, cohort, all_flops, all);
    if (takers.empty() || goes_singly(cohort, std::ssize(takers))) {
      schedule.singly.push_back(place);
      continue;
    }
    // Where members travel, each GPU gets several chunks, so that it works on one while it copies others.
    const Index gpus = std::ssize(takers);
    const bool travels = gpus > 1 || cohort.device != takers.front()->gpu->id;
    const Index travelling = cohort.host_bytes + (travels ? cohort.device_bytes : 0);
    const auto share = static_cast<Index>(times(cohort, static_cast<double>(travelling))) / gpus;
    const Index chunk_travel = tuning::travelling_chunk_bytes.clamp(share / tuning::chunks_per_gpu);
    const Index room =
        (*std::ranges::min_element(takers, {}, &Taker::room))->room * 2 / tuning::room_per_chunk;
    const Index fitting = std::min(room, tuning::most_chunk_bytes) / bytes_of_member(cohort, travels);
    if (std::max<Index>(fitting, 1) < least_count(cohort)) {
      schedule.singly.push_back(place);
      continue;
    }
    const Index most = std::clamp(ceil_div(chunk_travel, std::max<Index>(travelling, 1)), least_count(cohort),
                                  std::max<Index>(fitting, 1));
    const bool is_minor =
        times(cohort, cohort.flops) * static_cast<double>(tuning::chunks_per_gpu * gpus) < all_flops;
    const std::size_t begin = schedule.chunks.size();
    cut(facts, place, cohort, most, is_minor ? 1 : gpus, schedule.chunks);
    for (Chunk& chunk : std::span(schedule.chunks).subspan(begin)) {
      const auto done_at = [&](const Taker* taker) {
        return taker->seconds + static_cast<double>(chunk.count) * seconds_on(facts, *taker->gpu, cohort);
      };
      Taker* const soonest = *std::ranges::min_element(takers, {}, done_at);
      soonest->seconds = done_at(soonest);
      chunk.gpu = soonest->place;
    }
  }

  // The chunks of one cohort fill their GPU, and gain nothing from running side by side.
  const std::vector<Chunk>& chunks = schedule.chunks;
  schedule.rules.is_sequence = std::ranges::all_of(chunks, [&](const Chunk& chunk) {
    return chunk.cohort == chunks.front().cohort && chunk.gpu == chunks.front().gpu;
  });
  if (!schedule.rules.is_sequence) schedule.rules.executor = Executor::workers;
}

}  // namespace

bool is_small_stack(const CallFacts& facts, std::span<const Cohort> cohorts) {
  return !facts.options.tile && facts.options.cpus != 0 && facts.takes_shortcuts() &&
         total_flops(cohorts) <= tuning::small_stack_flops &&
         std::ranges::none_of(cohorts, [](const Cohort& cohort) { return cohort.device.has_value(); });
}

StackSchedule schedule_stack(const CallFacts& facts, std::span<const Cohort> cohorts) {
  StackSchedule schedule{.rules = usual_rules(facts, Graphs::one)};
  facts.has_cuda() ? schedule_on_gpus(facts, cohorts, schedule) : schedule_on_cores(facts, cohorts, schedule);
  return schedule;
}

}  // namespace tegula::runtime
