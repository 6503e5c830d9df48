// The tables that tune prints.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "src/cli/tune/names.hpp"
#include "src/cli/tune/search.hpp"

namespace tegula::cli {

/// `node` is the machine as it runs by default.
inline std::string settings_table(const SettingsResult& result, const Machine& node) {
  if (result.trials.empty()) return result.verdict + "\n";
  const auto row = [&](const Profile& settings, double ratio, const char* note) {
    const bool is_kept =
        settings.scheduler == result.best.scheduler && settings.streams == result.best.streams;
    const std::string streams =
        node.devices.empty() ? "-" : std::to_string(settings.streams.value_or(node.devices.front().streams));
    return fmt::format("{:<12}{:>8}{:>15.2f}{}{}\n", settings.scheduler.value_or(node.scheduler), streams,
                       ratio, note, is_kept ? "  (kept)" : "");
  };
  std::string table = fmt::format("{:<12}{:>8}{:>15}\n", "scheduler", "streams", "relative time");
  table += row({}, 1, "  (default)");
  for (const SettingsTrial& trial : result.trials) table += row(trial.settings, trial.ratio, "");
  return table + result.verdict + "\n";
}

inline std::string tile_table(std::vector<TileResult> results) {
  std::ranges::sort(results, {}, [](const TileResult& each) {
    return std::tuple(each.tuned.factorization, each.tuned.precision, each.tuned.on_device, each.tuned.n);
  });
  std::string table = fmt::format("{:<9}{:<8}{:>7}{:>7}{:>11}{:>13}{:>10}{:>10}\n", "routine", "where", "n",
                                  "tried", "tile", "automatic s", "tuned s", "speed-up");
  for (const TileResult& each : results) {
    const TunedTile& tuned = each.tuned;
    table += fmt::format("{:<9}{:<8}{:>7}", routine_of(tuned), memory_of(tuned), tuned.n);
    table += each.tried == 0
                 ? "  the time ran out\n"
                 : fmt::format("{:>7}{:>11}{:>#13.3g}{:>#10.3g}{:>10.2f}\n", each.tried, size_of(tuned),
                               each.automatic_seconds, each.seconds, each.automatic_seconds / each.seconds);
  }
  return table;
}

inline std::string skipped_line(const Skipped& skipped) {
  return fmt::format("{} at n = {} on the {} is not tuned: {}", routine_of(skipped.problem),
                     skipped.problem.n, memory_of(skipped.problem), skipped.reason);
}

}  // namespace tegula::cli
