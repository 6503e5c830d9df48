// A measurement as a line for programs or for people. A failed run shows no speed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/cli/bench/measure.hpp"

namespace tegula::cli {

struct Label {
  std::string routine;
  std::string precision;
  std::optional<Index> m;
  Index n = 0;
  std::string where;
  bool values_only = false;
  std::optional<IndexRange> index = {};
  Options options = {};
  Machine machine = {};
  std::optional<Index> block = {};
  std::optional<Index> count = {};
};

std::string json_line(const Label& label, const Measurement& result);

std::string table_header(bool with_peer);
/// The times of any stages follow on a line of their own.
std::string table_row(const Label& label, const Measurement& result, bool with_peer);

struct Entry {
  Label label;
  Measurement result;
};

/// One table of runs that differ in size, scheduler and tile size, each beside the fastest of its size.
std::string comparison(std::vector<Entry> runs);

}  // namespace tegula::cli
