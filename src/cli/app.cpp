#include "src/cli/app.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <new>
#include <system_error>

#include "src/cli/command.hpp"
#include "src/cli/support/error.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {
namespace {

struct Settings {
  Options common;
  std::vector<Index> tiles;
  std::vector<std::string> schedulers;

  /// By scheduler, since only a change of that restarts the runtime.
  std::vector<Options> combinations() const {
    std::vector<Options> all;
    for (std::size_t i = 0; i < std::max<std::size_t>(schedulers.size(), 1); ++i) {
      for (std::size_t j = 0; j < std::max<std::size_t>(tiles.size(), 1); ++j) {
        Options& one = all.emplace_back(common);
        if (!schedulers.empty()) one.scheduler = schedulers[i];
        if (!tiles.empty()) one.tile = tiles[j];
      }
    }
    return all;
  }
};

void add_settings(CLI::App& app, Settings& settings) {
  Options& options = settings.common;
  const auto add = [&](const char* flag, auto& field, const char* type, const char* help) {
    return app.add_option(flag, field, help)->type_name(type)->group("Settings");
  };
  const auto add_list = [&](const char* flag, auto& field, const char* type, const char* help) {
    return add(flag, field, type, help)->delimiter(',')->allow_extra_args(false);
  };
  add_list("--tile", settings.tiles, "N", "Tile size; sends even a small problem through the scheduler")
      ->transform(whole_number(1));
  add("--cpus", options.cpus, "N", "CPU cores that run tasks")->transform(whole_number(0));
  auto* gpus = add("--gpus", options.gpus, "N", "GPUs that run tasks")->transform(whole_number(0));
  add_list("--devices", options.devices, "LIST", "CUDA devices that run tasks, such as 0,2")
      ->transform(whole_number(0))
      ->excludes(gpus);
  add("--gpu-memory", options.gpu_memory_mib, "MIB", "The most memory for tiles and scratch on each GPU")
      ->transform(whole_number(1));
  add_list("--scheduler", settings.schedulers, "NAME", "StarPU scheduling policy");
  add("--trace", options.trace, "FILE", "Record every task in a .json file for Perfetto");
  app.add_flag_callback(
         "--deterministic", [&options] { options.deterministic = true; },
         "Give the same bits in every run on the same hardware")
      ->group("Settings");
}

Exit parse_and_run(int argc, const char* const* argv) {
  CLI::App app("Dense linear algebra on the GPUs and CPU cores of one node.", "tegula");
  app.set_version_flag("--version", "tegula " + version());
  app.require_subcommand(0, 1);
  const std::array commands = {add_info(app), add_solve(app), add_eig(app), add_bench(app)};

  Settings settings;
  add_settings(app, settings);
  for (const Command& command : commands) add_settings(*command.parser, settings);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Exit::success;
  }
  for (const Command& command : commands) {
    if (!command.parser->parsed()) continue;
    const std::vector<Options> combinations = settings.combinations();
    if (combinations.size() > 1 && !command.sweep)
      throw BadInput("{}: only bench takes a list", settings.tiles.size() > 1 ? "--tile" : "--scheduler");
    for (const Options& each : combinations) configure(each);  // refuses a bad one before any takes time
    if (combinations.size() > 1 && options().trace)
      throw BadInput("--trace: a trace is of one scheduler and one tile size");
    const Exit status = command.sweep ? command.sweep(combinations) : command.run();
    shutdown();  // Writes the trace; at exit, a failure to do so could not change the status.
    return status;
  }
  std::cerr << app.help();
  return Exit::bad_input;
}

}  // namespace

CLI::Validator whole_number(Index least, Index most) {
  const auto normalize = [least, most](std::string& text) -> std::string {
    Index value = 0;
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end || value < least || value > most) {
      return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
    }
    text = std::to_string(value);
    return {};
  };
  return {normalize, ""};
}

CLI::Validator file_name() {
  return {[](const std::string& name) { return name.empty() ? "the file name is empty" : ""; }, ""};
}

bool start_if_wanted(Index n) {
  const Options set = options();
  const bool wanted =
      n > 256 || set.tile || set.scheduler || set.trace || set.gpus.value_or(0) > 0 || !set.devices.empty();
  if (wanted) start();
  return wanted;
}

void flush_standard_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

int run(int argc, const char* const* argv) {
  (void)std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  try {
    const Exit status = parse_and_run(argc, argv);
    flush_standard_output();
    return static_cast<int>(status);
  } catch (const CLI::ParseError& error) {
    std::cerr << "tegula: " << error.what() << "\nRun with --help for the usage.\n";
  } catch (const std::bad_alloc&) {
    std::cerr << "tegula: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "tegula: " << error.what() << '\n';
  }
  return static_cast<int>(Exit::bad_input);
}

}  // namespace tegula::cli
