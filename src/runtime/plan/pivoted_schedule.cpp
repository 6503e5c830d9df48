#include "src/runtime/plan/pivoted_schedule.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/pivoted/contest.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {
namespace {

// Among columns of like length, c candidates last for about √(2 c) pivots.
constexpr RoundPlan on_gpus{96, kernels::most_candidates, 8};
constexpr RoundPlan on_cores{64, 256, 2.5};
constexpr Index least_candidates = 32;
/// So many times as many, where their Gram matrix costs nothing. The contest still grows with them.
constexpr double given_candidates_factor = 2;
/// Below this, a round on one GPU is too short for others to help.
constexpr Index least_spread_bytes = Index{1} << 30;

/// Whether all tasks of a round had best be one, on one GPU.
bool stays_whole(const CallFacts& facts, Cutting a) {
  const Array& array = a.storage->array();
  if (!facts.on_views || facts.options.tile || array.is_spread()) return false;
  if (stays_in_place(array)) return true;
  if (facts.gpus() > 1 && bytes_of(array) >= least_spread_bytes) return false;
  const Index candidates = std::min(a.size.cols, on_gpus.most_candidates);
  const Index bytes = bytes_of(array) + 3 * a.size.rows * candidates * array.entry_bytes;
  return bytes <= gpu_room(bytes, facts.is_deterministic());
}

}  // namespace

Index RoundPlan::candidates(Index columns) const {
  const Index best = round_up(std::lround(candidates_per_root * std::sqrt(columns)), least_candidates);
  return std::min({columns, best, most_candidates});
}

PivotedSchedule schedule_pivoted(const CallFacts& facts, Cutting a, Gram gram) {
  a.shape = TileShape::columns;
  PivotedSchedule schedule{schedule_tiles(facts, {a}, Graphs::several),
                           facts.has_cuda() ? on_gpus : on_cores};
  Graph::Rules& rules = schedule.rules;
  RoundPlan& plan = schedule.plan;
  rules.product_bytes = 0;
  rules.keeps_to_gpus = facts.has_cuda();
  // OpenCL devices cannot choose pivots, so every round would fetch all tiles from them.
  if (facts.gpus() > 0 && !facts.has_cuda() && workers().cpus() > 0) rules.keeps_to_cores = true;
  if (gram == Gram::entries) plan.candidates_per_root *= given_candidates_factor;

  if (facts.has_cuda() && stays_whole(facts, a)) {
    schedule.tile_size = std::max({a.size.rows, a.size.cols, Index{1}});
    schedule.tilings.assign(facts.arguments.size(), one_tile(schedule.tile_size));
    rules.joins_tasks = true;
    // Shortcuts and the workers can take turns, if the workers leave A where it is.
    if (stays_in_place(a.storage->array()) && rules.places_tasks) {
      rules.executor = usual_rules(facts, Graphs::one).executor;
      rules.is_sequence = true;
    }
  } else if (facts.has_cuda() || facts.options.tile) {
    plan.most_candidates = std::min(plan.most_candidates, schedule.tile_size);
  }
  return schedule;
}

}  // namespace tegula::runtime
