// What the user asks of tune, and what that comes to on a machine.
#pragma once

#include <string>
#include <vector>

#include "src/cli/tune/search.hpp"

namespace tegula::cli {

struct TuneRequest {
  int budget = 120;
  std::vector<Index> sizes;
  std::vector<std::string> routines = {"potrf", "getrf"};
  std::vector<std::string> precisions = {"d"};
  std::vector<std::string> where;

  /// Throws BadInput if both kinds are asked for.
  Memory host_memory() const;
};

/// An order that takes these workers a fraction of a second.
Index quick_order(const Machine& node);

/// Without sizes, a range of those that fit the memory with ease. Throws BadInput if a named one cannot fit.
std::vector<TunedTile> problems_of(const TuneRequest& request, const Machine& node);

/// The schedulers and streams to try, unless the user has fixed them.
SettingsPlan settings_plan(const Options& set, const Machine& node);

}  // namespace tegula::cli
