// What a subcommand provides.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <vector>

#include "tegula/runtime.hpp"

namespace tegula::cli {

enum class Exit { success = 0, numerical_failure = 1, bad_input = 2 };

struct Command {
  CLI::App* parser = nullptr;
  /// Called after parsing, with the library configured. An exception means Exit::bad_input.
  std::function<Exit()> run;
  /// In place of `run`, for a command that takes lists of schedulers and tile sizes. It gets each
  /// combination.
  std::function<Exit(const std::vector<Options>&)> sweep = nullptr;
};

Command add_info(CLI::App& app);
Command add_solve(CLI::App& app);
Command add_eig(CLI::App& app);
Command add_bench(CLI::App& app);

/// Accepts a decimal integer in a range. Pass it to transform(): alone, CLI11 reads 010 as eight.
CLI::Validator whole_number(Index least, Index most = INT32_MAX);

/// Refuses an empty name, as from an unset shell variable: CLI11 would take the argument as left out.
CLI::Validator file_name();

/// Starts the runtime, and says so, unless a matrix of order n needs none. Some settings are checked only as
/// it starts, which is better done before a long read; and then the time of the work does not include it.
bool start_if_wanted(Index n);

/// Throws if what was printed could not be written.
void flush_standard_output();

}  // namespace tegula::cli
