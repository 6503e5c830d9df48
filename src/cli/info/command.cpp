// tegula info
#include "src/cli/command.hpp"

#include <fmt/format.h>

#include <optional>
#include <string>

#include "src/cli/support/memory.hpp"
#include "tegula/runtime.hpp"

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

Exit run_info() {
  const Machine node = machine();
  print_row("Tegula", version());
  print_row("StarPU", node.starpu_version);
  print_row("CUDA", node.cuda_version.empty() ? "not in this build" : node.cuda_version);
  print_row("CPU workers", node.cpus);
  for (const Device& device : node.devices) {
    print_row(
        fmt::format("GPU {}", device.id),
        fmt::format("{}, {} free of {}", device.name, format_bytes(static_cast<double>(device.free_bytes)),
                    format_bytes(static_cast<double>(device.total_bytes))));
  }
  if (node.devices.empty()) print_row("GPU", "none: " + node.why_no_gpu);
  print_row("Scheduler", node.scheduler);

  const Options set = options();
  fmt::print("Settings\n");
  print_setting("tile", set.tile, "automatic");
  print_setting("cpus", set.cpus, "automatic");
  print_setting("gpus", set.gpus, "automatic");
  print_row("  devices", set.devices.empty() ? "automatic" : fmt::format("{}", fmt::join(set.devices, ",")));
  print_setting("gpu-memory", set.gpu_memory_mib, "automatic", " MiB");
  print_setting("scheduler", set.scheduler, "automatic");
  print_setting("trace", set.trace, "none");
  print_row("  verbose", set.verbose.value_or(false) ? "yes" : "no");
  print_row("  deterministic", set.deterministic.value_or(false) ? "yes" : "no");
  return Exit::success;
}

}  // namespace

Command add_info(CLI::App& app) {
  return {app.add_subcommand("info", "Show the versions, the workers and the settings in force"), run_info};
}

}  // namespace tegula::cli
