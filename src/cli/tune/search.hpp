// The search for the fastest settings. survey() decides what the budget allows, search_settings() finds the
// scheduler and the streams, and search_tiles() then finds a tile size for each problem.
// Deadlines are in the seconds of Rig::now().
#pragma once

#include <string>
#include <vector>

#include "src/cli/tune/rig.hpp"

namespace tegula::cli {

/// A problem, as it runs by default. Its costs include making the input.
struct Surveyed {
  TunedTile problem;
  double seconds = 0;
  double first_cost = 0;  ///< of a call that follows another problem
  double cost = 0;        ///< of each further call

  double cost_of(int calls) const { return first_cost + (calls - 1) * cost; }
};

/// Enough to try a few tile sizes and to confirm the best.
inline constexpr int calls_for_a_tile = 18;

struct Skipped {
  TunedTile problem;
  std::string reason;
};

struct Survey {
  std::vector<Surveyed> problems;  ///< the cheapest first
  std::vector<Skipped> skipped;
};

/// Times the problems from the smallest, and takes those whose tiles could all be tuned by the deadline. Each
/// is estimated from a smaller one first, down to an order of about `quick_order`.
Survey survey(Rig& rig, std::vector<TunedTile> problems, Index quick_order, double deadline);

struct SettingsPlan {
  std::vector<std::string> schedulers;  ///< to try in place of the default
  std::vector<int> streams;
  double restart_seconds = 0;
};

struct SettingsTrial {
  Profile settings;
  double ratio = 0;  ///< its time over the default's, as a geometric mean over the problems
};

struct SettingsResult {
  std::vector<SettingsTrial> trials;
  Profile best;  ///< empty if the default stays
  std::string verdict;
};

/// The rig must run with the default settings, and is left with the best.
SettingsResult search_settings(Rig& rig, const std::vector<Surveyed>& problems, const SettingsPlan& plan,
                               double deadline);

struct TileResult {
  TunedTile tuned;  ///< with a tile of 0 if the library's choice stays
  int tried = 0;    ///< tile sizes; 0 if there was no time, and the rest means nothing
  double automatic_seconds = 0;
  double seconds = 0;
};

std::vector<TileResult> search_tiles(Rig& rig, const std::vector<Surveyed>& problems, bool on_gpu,
                                     double deadline);

}  // namespace tegula::cli
