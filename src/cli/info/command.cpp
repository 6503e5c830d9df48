// tegula info
#include "src/cli/command.hpp"

#include <fmt/core.h>

#include <optional>
#include <string>

#include "src/cli/support/memory.hpp"
#include "src/cli/tune/names.hpp"
#include "tegula/runtime.hpp"
#include "tegula/tuning.hpp"

namespace tegula::cli {
namespace {

template <class Value>
void print_row(const std::string& label, const Value& value) {
  fmt::print("{:<17}{}\n", label, value);
}

template <class Value>
void print_setting(const char* label, const std::optional<Value>& value, const char* unset,
                   const char* unit = "") {
  print_row(std::string("  ") + label, value ? fmt::format("{}{}", *value, unit) : unset);
}

void print_switch(const char* label, bool on) { print_row(std::string("  ") + label, on ? "yes" : "no"); }

void print_device(const Device& device, const std::string& backend) {
  print_row(
      fmt::format("GPU {}", device.id),
      fmt::format("{}, {} free of {}", device.name, format_bytes(static_cast<double>(device.free_bytes)),
                  format_bytes(static_cast<double>(device.total_bytes))));
  print_row("  tasks as", fmt::format("{}{}", backend, device.id));
  if (!device.has_double) print_row("  precision", "single only");
  print_row("  streams", device.streams);
  if (!device.near_cpus.empty()) print_row("  near CPUs", device.near_cpus);
}

void print_profile(const Machine& node, const Options& set) {
  if (node.profile.empty()) {
    return print_row("Profile", node.why_no_profile.empty() ? "none" : "ignored: " + node.why_no_profile);
  }
  print_row("Profile", node.profile);
  const Profile profile = read_profile(node.profile);
  const auto note = [](bool overridden) { return overridden ? " (overridden)" : ""; };
  if (profile.scheduler)
    print_row("  scheduler", *profile.scheduler + note(profile.scheduler != node.scheduler));
  if (profile.streams) {
    const bool overridden = !node.devices.empty() && profile.streams != node.devices.front().streams;
    print_row("  streams", std::to_string(*profile.streams) + note(overridden));
  }
  for (const TunedTile& tuned : profile.tiles) {
    const bool overridden = tuned.tile > 0 && (set.tile || set.deterministic.value_or(false));
    print_row("  tile", fmt::format("{} for {} near n = {} on the {}{}", size_of(tuned), routine_of(tuned),
                                    tuned.n, memory_of(tuned), note(overridden)));
  }
}

Exit run_info() {
  const Machine node = machine();
  print_row("Tegula", version());
  print_row("StarPU", node.starpu_version);
  print_row("CUDA", node.cuda_version.empty() ? "not in this build" : node.cuda_version);
  print_row("CLBlast", node.clblast_version.empty() ? "not in this build" : node.clblast_version);
  print_row("CPU workers", node.cpus);
  for (const Device& device : node.devices) print_device(device, node.backend);
  if (node.devices.empty()) print_row("GPU", "none: " + node.why_no_gpu);
  print_row("Scheduler", node.scheduler);

  const Options set = options();
  print_profile(node, set);
  fmt::print("Settings\n");
  print_setting("tile", set.tile, "automatic");
  print_setting("backend", set.backend, "automatic");
  print_setting("cpus", set.cpus, "automatic");
  print_setting("gpus", set.gpus, "automatic");
  std::string devices;
  for (const int device : set.devices) devices += fmt::format("{}{}", devices.empty() ? "" : ",", device);
  print_row("  devices", devices.empty() ? "automatic" : devices);
  print_setting("gpu-memory", set.gpu_memory_mib, "automatic", " MiB");
  print_setting("streams", set.streams, "automatic");
  print_setting("scheduler", set.scheduler, "automatic");
  print_setting("trace", set.trace, "none");
  print_setting("profile", set.profile, "automatic");
  print_switch("verbose", set.verbose.value_or(false));
  print_switch("deterministic", set.deterministic.value_or(false));
  print_switch("placement", set.placement.value_or(true));
  print_switch("priorities", set.priorities.value_or(true));
  print_switch("shortcuts", set.shortcuts.value_or(true));
  print_switch("history-models", set.history_models.value_or(false));
  return Exit::success;
}

}  // namespace

Command add_info(CLI::App& app) {
  return {app.add_subcommand("info", "Show the versions, the workers and the settings in force"), run_info};
}

}  // namespace tegula::cli
