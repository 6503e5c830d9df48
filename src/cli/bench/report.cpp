#include "src/cli/bench/report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "src/cli/support/mixed_method.hpp"

namespace tegula::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* own_columns = "{:<13}{:>12}  {:<7}{:>10}{:>10}{:>10}  {:<7}";
constexpr const char* peer_columns = "{:<9}{:>10}{:>11}  ";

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

}  // namespace

std::string json_line(const Label& label, const Measurement& result) {
  Json line = {{"routine", label.routine}, {"precision", label.precision}};
  if (label.m) line["m"] = *label.m;
  line["n"] = label.n;
  line["where"] = label.where;
  if (label.values_only) line["values_only"] = true;
  if (label.index) line["index"] = {label.index->begin + 1, label.index->end};
  line["status"] = result.failure.empty() ? "ok" : "failed";
  line["seconds"] = result.seconds;
  if (result.failure.empty()) line["gflops"] = gflops(result);
  line["error"] = or_null(result.error);
  line["tasks"] = result.tasks;
  line["peer"] = or_null(result.peer);
  line["peer_seconds"] = or_null(result.peer_seconds);
  line["first_seconds"] = result.first_seconds;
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
  const std::string size =
      label.m && *label.m != label.n ? fmt::format("{}x{}", *label.m, label.n) : std::to_string(label.n);
  std::string row = fmt::format(own_columns, label.precision + label.routine, size, label.where,
                                cell(if_ok(result.seconds), "{:.6f}"), cell(if_ok(gflops(result)), "{:.1f}"),
                                cell(result.error, "{:.2g}"), ok ? "ok" : "failed");
  if (with_peer) {
    const auto ratio = result.peer_seconds ? if_ok(*result.peer_seconds / result.seconds) : std::nullopt;
    row += fmt::format(peer_columns, result.peer.value_or("-"), cell(result.peer_seconds, "{:.6f}"),
                       cell(ratio, "{:.2f}"));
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
  const char* separator = "\n  stages: ";
  for (const StageTime& stage : result.stages) {
    row += fmt::format("{}{} {:.6f}", std::exchange(separator, ", "), stage.name, stage.seconds);
  }
  return row;
}

}  // namespace tegula::cli
