// The flags that set the library's options, and checks for any flag.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "tegula/runtime.hpp"

namespace tegula::cli {

struct Settings {
  Options common;
  std::vector<Index> tiles;
  std::vector<std::string> schedulers;

  /// By scheduler, since only a change of that restarts the runtime.
  std::vector<Options> combinations() const;
};

void add_settings(CLI::App& app, Settings& settings);

/// Accepts a decimal integer in a range. Pass it to transform(): alone, CLI11 reads 010 as eight.
CLI::Validator whole_number(Index least, Index most = INT32_MAX);

/// Refuses an empty name, as from an unset shell variable: CLI11 would take the argument as left out.
CLI::Validator file_name();

/// Adds an argument or flag that names a file.
template <class Field>
CLI::Option* add_file(CLI::App& parser, const char* name, Field& field, const char* help) {
  return parser.add_option(name, field, help)->type_name("FILE")->check(file_name());
}

}  // namespace tegula::cli
