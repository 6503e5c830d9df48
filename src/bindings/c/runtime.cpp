// Options, lifetime and statistics, for C.
#include <algorithm>
#include <mutex>
#include <set>

#include "src/bindings/c/arguments.hpp"

using namespace tegula;
using c::Arguments;

namespace {

template <class Call>
tegula_status run(const char* routine, const Call& call) {
  return c::guarded(routine, [&](const Arguments& x) {
    call(x);
    return Status();
  });
}

template <class T, class Given>
std::optional<T> unless(Given unset, Given value) {
  return value == unset ? std::nullopt : std::optional(static_cast<T>(value));
}

/// One lasting copy of each different value.
template <class T>
const T& lasting(const T& value) {
  static std::mutex mutex;
  static auto& values = *new std::set<T>;
  const std::scoped_lock lock(mutex);
  return *values.insert(value).first;
}

}  // namespace

tegula_options tegula_default_options() { return {-1, -1, -1, nullptr, -1, nullptr, nullptr, -1, -1}; }

tegula_status tegula_configure(const tegula_options* options) {
  return run("configure", [&](const Arguments& x) {
    const tegula_options& given = x.at("options", options);
    Options chosen{.tile = unless<Index, Index>(-1, given.tile),
                   .cpus = unless<int>(-1, given.cpus),
                   .gpus = unless<int>(-1, given.gpus),
                   .gpu_memory_mib = unless<Index, Index>(-1, given.gpu_memory_mib),
                   .scheduler = unless<std::string, const char*>(nullptr, given.scheduler),
                   .trace = unless<std::string, const char*>(nullptr, given.trace),
                   .verbose = unless<bool>(-1, given.verbose),
                   .deterministic = unless<bool>(-1, given.deterministic)};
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
    x.at("options", options) = {now.tile.value_or(-1),
                                now.cpus.value_or(-1),
                                has_devices ? static_cast<int>(now.devices.size()) : now.gpus.value_or(-1),
                                has_devices ? lasting(now.devices).data() : nullptr,
                                now.gpu_memory_mib.value_or(-1),
                                now.scheduler ? lasting(*now.scheduler).c_str() : nullptr,
                                now.trace ? lasting(*now.trace).c_str() : nullptr,
                                now.verbose ? static_cast<int>(*now.verbose) : -1,
                                now.deterministic ? static_cast<int>(*now.deterministic) : -1};
  });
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
    result = {found.cpus, static_cast<int>(found.devices.size()), {}};
    for (int i = 0; i < std::min<int>(result.gpus, TEGULA_MAX_GPUS); ++i)
      result.devices[i] = found.devices[i].id;
  });
}

tegula_status tegula_get_statistics(tegula_statistics* statistics) {
  return run("get_statistics", [&](const Arguments& x) {
    tegula_statistics& result = x.at("statistics", statistics);
    const Statistics totals = tegula::statistics();
    result = {0, 0, totals.submitted_flops, totals.finished_flops, totals.gpu_bytes, totals.peak_gpu_bytes};
    for (const auto& [device, count] : totals.tasks)
      (device == "cpu" ? result.cpu_tasks : result.gpu_tasks) += count;
  });
}

tegula_status tegula_reset_statistics() {
  return run("reset_statistics", [](const Arguments&) { reset_statistics(); });
}

const char* tegula_version() { return TEGULA_VERSION; }
