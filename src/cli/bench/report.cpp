#include "src/cli/bench/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>
#include <utility>

#include "src/cli/support/mixed_method.hpp"

namespace tegula::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* own_columns = "{:<13}{:>12}  {:<7}{:>10}{:>10}{:>10}  {:<7}";
constexpr const char* peer_columns = "{:<17}{:>10}{:>11}  ";

double gflops(const Measurement& result) {
  return result.flops == 0 ? 0 : result.flops / result.seconds / 1e9;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

std::string cell(std::optional<double> value, const char* format) {
  return value ? fmt::format(fmt::runtime(format), *value) : "-";
}

/// A call on a stack may take only tens of microseconds.
std::string seconds_cell(std::optional<double> seconds) {
  return cell(seconds, seconds < 1e-3 ? "{:.7f}" : "{:.6f}");
}

std::string size_of(const Label& label) {
  const std::string one =
      label.m && *label.m != label.n ? fmt::format("{}x{}", *label.m, label.n) : std::to_string(label.n);
  return label.count ? fmt::format("{} of {}", *label.count, one) : one;
}

std::string peer_of(const Measurement& result) {
  return result.peer.value_or("-") + (result.peer_version ? " " + *result.peer_version : "");
}

Json settings_of(const Label& label) {
  Json devices = Json::array();
  for (const Device& device : label.machine.devices) devices.push_back(device.id);
  return {{"scheduler", label.machine.scheduler},
          {"tile", or_null(label.options.tile)},
          {"cpus", label.machine.cpus},
          {"backend", devices.empty() ? Json() : Json(label.machine.backend)},
          {"devices", devices},
          {"gpu_memory_mib", or_null(label.options.gpu_memory_mib)},
          {"deterministic", label.options.deterministic.value_or(false)},
          {"streams", devices.empty() ? Json() : Json(label.machine.devices.front().streams)},
          {"profile", label.machine.profile.empty() ? Json() : Json(label.machine.profile)},
          {"placement", label.options.placement.value_or(true)},
          {"priorities", label.options.priorities.value_or(true)},
          {"shortcuts", label.options.shortcuts.value_or(true)},
          {"history_models", label.options.history_models.value_or(false)}};
}

}  // namespace

std::string json_line(const Label& label, const Measurement& result) {
  Json line = {{"routine", label.routine}, {"precision", label.precision}};
  if (label.m) line["m"] = *label.m;
  line["n"] = label.n;
  line["count"] = label.count.value_or(1);
  line["where"] = label.where;
  if (label.block) line["block"] = *label.block;
  if (label.values_only) line["values_only"] = true;
  if (label.index) line["index"] = {label.index->begin + 1, label.index->end};
  line["settings"] = settings_of(label);
  line["status"] = result.failure.empty() ? "ok" : "failed";
  line["seconds"] = result.seconds;
  if (result.failure.empty()) line["gflops"] = gflops(result);
  line["error"] = or_null(result.error);
  line["tasks"] = result.tasks;
  line["peer"] = or_null(result.peer);
  line["peer_version"] = or_null(result.peer_version);
  if (result.peer_routine) line["peer_routine"] = name_of(*result.peer_routine);
  if (result.peer_call) line["peer_call"] = *result.peer_call;
  line["peer_seconds"] = or_null(result.peer_seconds);
  line["first_seconds"] = result.first_seconds;
  line["repetitions"] = result.repetitions;
  line["gpu_extra_bytes"] = result.gpu_extra_bytes;
  line["stages"] = Json::object();
  for (const StageTime& stage : result.stages) line["stages"][stage.name] = stage.seconds;
  if (result.refinement) {
    line["method"] = name_of(result.refinement->method());
    line["iterations"] = result.refinement->iterations();
  }
  return line.dump();
}

std::string table_header(bool with_peer) {
  return fmt::format(own_columns, "routine", "size", "where", "seconds", "GFlop/s", "error", "status") +
         (with_peer ? fmt::format(peer_columns, "peer", "seconds", "peer/ours") : "") + "tasks";
}

std::string table_row(const Label& label, const Measurement& result, bool with_peer) {
  const bool ok = result.failure.empty();
  const auto if_ok = [&](double value) { return ok ? std::optional(value) : std::nullopt; };
  std::string row = fmt::format(own_columns, label.precision + label.routine, size_of(label), label.where,
                                seconds_cell(if_ok(result.seconds)), cell(if_ok(gflops(result)), "{:.1f}"),
                                cell(result.error, "{:.2g}"), ok ? "ok" : "failed");
  if (with_peer) {
    const auto ratio = result.peer_seconds ? if_ok(*result.peer_seconds / result.seconds) : std::nullopt;
    row +=
        fmt::format(peer_columns, peer_of(result), seconds_cell(result.peer_seconds), cell(ratio, "{:.2f}"));
  }
  std::string tasks;
  for (const auto& [device, count] : result.tasks) {
    tasks += fmt::format("{}{} {}", tasks.empty() ? "" : ", ", device, count);
  }
  row += tasks.empty() ? "none" : tasks;
  if (!ok) return row;
  if (result.refinement) {
    row += fmt::format("\n  method: {}, iterations: {}", name_of(result.refinement->method()),
                       result.refinement->iterations());
  }
  if (result.peer_call) {
    row += fmt::format("\n  peer call: {}", *result.peer_call);
  } else if (result.peer_routine) {
    row += fmt::format("\n  peer routine: {}", name_of(*result.peer_routine));
  }
  const char* separator = "\n  stages: ";
  for (const StageTime& stage : result.stages) {
    row += fmt::format("{}{} {:.6f}", std::exchange(separator, ", "), stage.name, stage.seconds);
  }
  return row;
}

std::string comparison(std::vector<Entry> runs) {
  constexpr const char* columns = "{:<13}{:>12}  {:<22}{:>6}{:>11}{:>11}{:>10}{:>10}{:>11}  {}";
  const auto order = [](const Entry& run) {
    return std::tuple(run.label.n, !run.result.failure.empty(), run.result.seconds);
  };
  std::stable_sort(runs.begin(), runs.end(),
                   [&](const Entry& a, const Entry& b) { return order(a) < order(b); });
  std::string table = fmt::format(columns, "routine", "size", "scheduler", "tile", "seconds", "over best",
                                  "GFlop/s", "error", "peer/ours", "status");
  const Entry* best = runs.data();
  for (const Entry& run : runs) {
    const auto& [label, result] = run;
    if (label.n != best->label.n) best = &run;
    const bool ok = result.failure.empty();
    const auto if_ok = [&](double value) { return ok ? std::optional(value) : std::nullopt; };
    table += '\n';
    table += fmt::format(
        columns, label.precision + label.routine, size_of(label), label.machine.scheduler,
        label.options.tile ? std::to_string(*label.options.tile) : "auto",
        seconds_cell(if_ok(result.seconds)), cell(if_ok(result.seconds / best->result.seconds), "{:.2f}"),
        cell(if_ok(gflops(result)), "{:.1f}"), cell(result.error, "{:.2g}"),
        cell(result.peer_seconds ? if_ok(*result.peer_seconds / result.seconds) : std::nullopt, "{:.2f}"),
        ok ? "ok" : "failed");
  }
  if (runs.empty() || !runs.front().result.peer) return table;
  const Measurement& first = runs.front().result;
  table += "\npeer: " + peer_of(first) + (first.peer_call ? ", " + *first.peer_call : "");
  return table;
}

}  // namespace tegula::cli
