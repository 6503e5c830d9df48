#include "src/cli/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/cli/io/text_fields.hpp"

namespace tegula::cli {

std::vector<Options> Settings::combinations() const {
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
  add("--backend", options.backend, "NAME", "cuda or opencl");
  add("--cpus", options.cpus, "N", "CPU cores that run tasks")->transform(whole_number(0));
  auto* gpus = add("--gpus", options.gpus, "N", "GPUs that run tasks")->transform(whole_number(0));
  add_list("--devices", options.devices, "LIST", "Devices of the back end that run tasks, such as 0,2")
      ->transform(whole_number(0))
      ->excludes(gpus);
  add("--gpu-memory", options.gpu_memory_mib, "MIB", "The most memory for tiles and scratch on each GPU")
      ->transform(whole_number(1));
  add_list("--scheduler", settings.schedulers, "NAME", "StarPU scheduling policy");
  add("--streams", options.streams, "N", "Tasks that each CUDA device runs at once")
      ->transform(whole_number(1));
  add("--profile", options.profile, "FILE", "A tuning profile in place of this host's own, or none")
      ->check(file_name());
  add("--trace", options.trace, "FILE", "Record every task and transfer: .json for Perfetto, .dot or .html");

  const auto add_switch = [&](const char* flag, std::optional<bool>& field, bool value, const char* help) {
    app.add_flag_callback(
           flag, [&field, value] { field = value; }, help)
        ->group("Settings");
  };
  add_switch("--deterministic", options.deterministic, true,
             "Give the same bits in every run on the same hardware");
  add_switch("--no-placement", options.placement, false, "Let the policy give any task to any worker");
  add_switch("--no-priorities", options.priorities, false, "Give all tasks one priority");
  add_switch("--no-shortcuts", options.shortcuts, false, "Treat small problems as large ones");
  add_switch("--history-models", options.history_models, true,
             "Let the policy expect StarPU's measured times");
}

CLI::Validator whole_number(Index least, Index most) {
  const auto normalize = [least, most](std::string& text) -> std::string {
    const auto value = parse_plain<Index>(text);
    if (!value || *value < least || *value > most) {
      return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
    }
    text = std::to_string(*value);
    return {};
  };
  return {normalize, ""};
}

CLI::Validator file_name() {
  return {[](const std::string& name) { return name.empty() ? "the file name is empty" : ""; }, ""};
}

}  // namespace tegula::cli
