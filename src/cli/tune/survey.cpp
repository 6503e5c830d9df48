#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "src/cli/tune/search.hpp"

namespace tegula::cli {
namespace {

Surveyed time_problem(Rig& rig, const TunedTile& problem, int calls) {
  const double start = rig.now();
  Surveyed timed{problem, rig.call(problem), rig.now() - start};
  const double warm = rig.now();
  for (int i = 0; i < calls; ++i) timed.seconds = std::min(timed.seconds, rig.call(problem));
  timed.cost = (rig.now() - warm) / calls;
  timed.first_cost = std::max(timed.first_cost, timed.cost);
  return timed;
}

/// The last of the timed problems that differs from this one in its order at most; without any, one of order
/// 0.
Surveyed last_like(TunedTile problem, const std::vector<Surveyed>& timed) {
  for (auto each = timed.rbegin(); each != timed.rend(); ++each) {
    problem.n = each->problem.n;
    if (same_problem(problem, each->problem)) return *each;
  }
  return {};
}

/// The cost of a call, from the largest of its kind so far. It errs high, as larger problems run at higher
/// rates.
double estimate_cost(const TunedTile& problem, const std::vector<Surveyed>& timed) {
  const Surveyed last = last_like(problem, timed);
  if (last.problem.n == 0) return 0;
  return last.cost * std::pow(static_cast<double>(problem.n) / static_cast<double>(last.problem.n), 3);
}

/// The problem at a half, a quarter and so on of its order, above what is known; the smallest first.
std::vector<TunedTile> pilots_of(TunedTile problem, Index known, Index quick_order) {
  std::vector<TunedTile> pilots;
  while (problem.n > std::max(2 * known, quick_order)) {
    problem.n = (problem.n + 1) / 2;
    pilots.insert(pilots.begin(), problem);
  }
  return pilots;
}

}  // namespace

Survey survey(Rig& rig, std::vector<TunedTile> problems, Index quick_order, double deadline) {
  constexpr int timed_calls = 2;
  constexpr int all_calls = 1 + timed_calls + calls_for_a_tile;
  std::ranges::stable_sort(problems, {}, &TunedTile::n);
  Survey found;
  std::vector<Surveyed> known;
  double promised = 0;
  const auto fits = [&](double seconds) { return rig.now() + promised + seconds <= deadline; };

  for (const TunedTile& problem : problems) {
    for (const TunedTile& pilot : pilots_of(problem, last_like(problem, known).problem.n, quick_order)) {
      if (!fits(all_calls * estimate_cost(pilot, known))) break;
      known.push_back(time_problem(rig, pilot, 1));
    }
    double needed = all_calls * estimate_cost(problem, known);
    if (fits(needed)) {
      const Surveyed timed = time_problem(rig, problem, timed_calls);
      if (std::isinf(timed.seconds)) {
        found.skipped.push_back({problem, "it does not fit the memory"});
        continue;
      }
      known.push_back(timed);
      needed = timed.cost_of(calls_for_a_tile);
      if (fits(needed)) {
        promised += needed;
        found.problems.push_back(timed);
        continue;
      }
    }
    const std::string estimate =
        needed > 0 ? fmt::format("; it would take about {:.0f} s", std::ceil(needed)) : "";
    found.skipped.push_back({problem, "the budget is too short" + estimate});
  }
  std::ranges::stable_sort(found.problems, {}, &Surveyed::cost);
  return found;
}

}  // namespace tegula::cli
