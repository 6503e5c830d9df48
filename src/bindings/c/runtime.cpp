// Options, lifetime and statistics, for C.
#include <algorithm>
#include <mutex>
#include <set>

#include "src/bindings/c/arguments.hpp"

using namespace tegula;
using c::Arguments;
using c::run;

namespace {

template <class T, class Given>
std::optional<T> unless(Given unset, Given value) {
  return value == unset ? std::nullopt : std::optional(static_cast<T>(value));
}

/// A copy that lasts as long as the process, for a pointer that C gets. Equal values share one.
template <class T>
const T& lasting(const T& value) {
  static std::mutex mutex;
  static auto& values = *new std::set<T>;
  const std::scoped_lock lock(mutex);
  return *values.insert(value).first;
}

const char* text_or_null(const std::optional<std::string>& text) {
  return text ? lasting(*text).c_str() : nullptr;
}

int switch_or_unset(std::optional<bool> is_on) { return is_on ? static_cast<int>(*is_on) : -1; }

}  // namespace

tegula_options tegula_default_options() {
  return {-1, nullptr, -1, -1, nullptr, -1, -1, nullptr, nullptr, -1, -1, nullptr, -1, -1, -1, -1};
}

tegula_status tegula_configure(const tegula_options* options) {
  return run("configure", [&](const Arguments& x) {
    const tegula_options& given = x.at("options", options);
    Options chosen{.tile = unless<Index, Index>(-1, given.tile),
                   .backend = unless<std::string, const char*>(nullptr, given.backend),
                   .cpus = unless<int>(-1, given.cpus),
                   .gpus = unless<int>(-1, given.gpus),
                   .gpu_memory_mib = unless<Index, Index>(-1, given.gpu_memory_mib),
                   .streams = unless<int>(-1, given.streams),
                   .scheduler = unless<std::string, const char*>(nullptr, given.scheduler),
                   .trace = unless<std::string, const char*>(nullptr, given.trace),
                   .verbose = unless<bool>(-1, given.verbose),
                   .deterministic = unless<bool>(-1, given.deterministic),
                   .profile = unless<std::string, const char*>(nullptr, given.profile),
                   .placement = unless<bool>(-1, given.placement),
                   .priorities = unless<bool>(-1, given.priorities),
                   .shortcuts = unless<bool>(-1, given.shortcuts),
                   .history_models = unless<bool>(-1, given.history_models)};
    if (given.devices != nullptr) {
      if (given.gpus < 1) x.refuse("gpus", "must say how many `devices` there are");
      chosen.devices.assign(given.devices, given.devices + given.gpus);
      chosen.gpus.reset();
    }
    configure(chosen);
  });
}

tegula_status tegula_get_options(tegula_options* options) {
  return run("get_options", [&](const Arguments& x) {
    const Options now = tegula::options();
    const bool has_devices = !now.devices.empty();
    x.at("options", options) = {
        .tile = now.tile.value_or(-1),
        .backend = text_or_null(now.backend),
        .cpus = now.cpus.value_or(-1),
        .gpus = has_devices ? static_cast<int>(now.devices.size()) : now.gpus.value_or(-1),
        .devices = has_devices ? lasting(now.devices).data() : nullptr,
        .gpu_memory_mib = now.gpu_memory_mib.value_or(-1),
        .streams = now.streams.value_or(-1),
        .scheduler = text_or_null(now.scheduler),
        .trace = text_or_null(now.trace),
        .verbose = switch_or_unset(now.verbose),
        .deterministic = switch_or_unset(now.deterministic),
        .profile = text_or_null(now.profile),
        .placement = switch_or_unset(now.placement),
        .priorities = switch_or_unset(now.priorities),
        .shortcuts = switch_or_unset(now.shortcuts),
        .history_models = switch_or_unset(now.history_models)};
  });
}

tegula_status tegula_register_scheduler(starpu_sched_policy* policy) {
  return run("register_scheduler", [&](const Arguments& x) { register_scheduler(x.at("policy", policy)); });
}

tegula_status tegula_start() {
  return run("start", [](const Arguments&) { start(); });
}

tegula_status tegula_release_memory() {
  return run("release_memory", [](const Arguments&) { release_memory(); });
}

tegula_status tegula_shutdown() {
  return run("shutdown", [](const Arguments&) { shutdown(); });
}

tegula_status tegula_get_machine(tegula_machine* machine) {
  return run("get_machine", [&](const Arguments& x) {
    tegula_machine& result = x.at("machine", machine);
    const Machine found = tegula::machine();
    result = {.cpus = found.cpus,
              .gpus = static_cast<int>(found.devices.size()),
              .devices = {},
              .streams = {},
              .backend = lasting(found.backend).c_str(),
              .why_no_gpu = lasting(found.why_no_gpu).c_str(),
              .scheduler = lasting(found.scheduler).c_str(),
              .profile = lasting(found.profile).c_str(),
              .why_no_profile = lasting(found.why_no_profile).c_str()};
    for (int i = 0; i < std::min<int>(result.gpus, TEGULA_MAX_GPUS); ++i) {
      result.devices[i] = found.devices[i].id;
      result.streams[i] = found.devices[i].streams;
    }
  });
}

tegula_status tegula_get_statistics(tegula_statistics* statistics) {
  return run("get_statistics", [&](const Arguments& x) {
    tegula_statistics& result = x.at("statistics", statistics);
    const Statistics totals = tegula::statistics();
    result = {.cpu_tasks = 0,
              .gpu_tasks = 0,
              .submitted_flops = totals.submitted_flops,
              .finished_flops = totals.finished_flops,
              .gpu_bytes = totals.gpu_bytes,
              .peak_gpu_bytes = totals.peak_gpu_bytes,
              .bytes_to_gpus = totals.bytes_to_gpus,
              .bytes_from_gpus = totals.bytes_from_gpus,
              .bytes_between_gpus = totals.bytes_between_gpus};
    for (const auto& [device, count] : totals.tasks)
      (device == "cpu" ? result.cpu_tasks : result.gpu_tasks) += count;
  });
}

tegula_status tegula_reset_statistics() {
  return run("reset_statistics", [](const Arguments&) { reset_statistics(); });
}

const char* tegula_version() { return TEGULA_VERSION; }
