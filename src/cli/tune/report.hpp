// The tables that tune prints.
#pragma once

#include <string>
#include <vector>

#include "src/cli/tune/search.hpp"

namespace tegula::cli {

/// `node` is the machine as it runs by default.
std::string settings_table(const SettingsResult& result, const Machine& node);

std::string tile_table(std::vector<TileResult> results);

std::string skipped_line(const Skipped& skipped);

}  // namespace tegula::cli
