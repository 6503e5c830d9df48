// tegula tune
#include "src/cli/command.hpp"

#include <algorithm>
#include <memory>

#include "src/cli/support/error.hpp"
#include "src/cli/support/progress.hpp"
#include "src/cli/tune/destination.hpp"
#include "src/cli/tune/report.hpp"
#include "src/cli/tune/request.hpp"
#include "src/cli/tune/search.hpp"

namespace tegula::cli {
namespace {

/// The rest of the budget is for wrong estimates, and for stopping.
constexpr double planned_part = 0.95;

class Tuning {
 public:
  explicit Tuning(const TuneRequest& request) : request_(request), rig_(make_rig(request.host_memory())) {
    plan_.restart_seconds = rig_->now();
  }

  void run() {
    if (!tunes_tiles() && !tunes_settings()) throw BadInput("the settings leave nothing to tune");
    const std::vector<TunedTile> wanted = problems_of(request_, node_);
    profile_ = destination_.read();
    fmt::print("Tuning for up to {} s.\n", request_.budget);
    flush_standard_output();

    choose_problems(wanted);
    if (tunes_settings()) tune_settings();
    if (tunes_tiles()) tune_tiles();
    if (!has_result_) throw BadInput("--budget: {} s is too short to tune anything", request_.budget);
    destination_.save(profile_);
    fmt::print("\nSaved {} after {:.0f} s.\n", destination_.file(), rig_->now());
  }

 private:
  bool tunes_tiles() const { return !set_.tile && !set_.deterministic.value_or(false); }
  bool tunes_settings() const { return !plan_.schedulers.empty() || !plan_.streams.empty(); }
  double deadline() const { return planned_part * request_.budget; }

  Progress progress(const char* label) const {
    return Progress(label, [this] { return std::min(1.0, rig_->now() / request_.budget); });
  }

  /// Sizes that the user names may take the time that the settings would get.
  void choose_problems(const std::vector<TunedTile>& wanted) {
    const bool are_named = !request_.sizes.empty();
    const double part = tunes_settings() && !(are_named && tunes_tiles()) ? 0.55 : 1;
    const Survey found = [&] {
      const Progress shown = progress("timing the defaults");
      return survey(*rig_, wanted, quick_order(node_), part * deadline());
    }();
    if (found.problems.empty()) throw BadInput("{}", skipped_line(found.skipped.front()));
    problems_ = found.problems;
    if (!are_named) return;
    for (const Skipped& each : found.skipped) fmt::print(stderr, "tegula: warning: {}\n", skipped_line(each));
  }

  /// What was not tried stays as the earlier profile has it.
  void tune_settings() {
    double end = deadline();
    for (const Surveyed& each : problems_) end -= tunes_tiles() ? each.cost_of(calls_for_a_tile) : 0;
    const SettingsResult result = [&] {
      const Progress shown = progress("trying schedulers");
      return search_settings(*rig_, problems_, plan_, end);
    }();
    fmt::print("\n{}", settings_table(result, node_));
    flush_standard_output();
    running_ = result.best;
    if (result.trials.empty()) return;
    has_result_ = true;
    if (!plan_.schedulers.empty()) profile_.scheduler = result.best.scheduler;
    if (result.trials.back().settings.streams) profile_.streams = result.best.streams;
  }

  void tune_tiles() {
    if (running_.scheduler != profile_.scheduler || running_.streams != profile_.streams) {
      rig_->restart({profile_.scheduler, profile_.streams});
    }
    const std::vector<TileResult> results = [&] {
      const Progress shown = progress("trying tile sizes");
      return search_tiles(*rig_, problems_, !node_.cuda_devices().empty(), deadline());
    }();
    fmt::print("\n{}", tile_table(results));
    for (const TileResult& each : results) {
      if (each.tried == 0) continue;
      has_result_ = true;
      std::erase_if(profile_.tiles, [&](const TunedTile& old) { return same_problem(old, each.tuned); });
      profile_.tiles.push_back(each.tuned);
    }
  }

  const TuneRequest& request_;
  const Options set_ = options();
  Destination destination_;  // before the rig, which sets the profile to "none"
  std::unique_ptr<Rig> rig_;
  const Machine node_ = machine();
  SettingsPlan plan_ = settings_plan(set_, node_);
  std::vector<Surveyed> problems_;
  Profile profile_;  ///< the one to save
  Profile running_;  ///< the settings that the rig has
  bool has_result_ = false;
};

Exit run_tune(const TuneRequest& request) {
  if (options().trace) throw BadInput("--trace: tune cannot be traced; try bench");
  Tuning(request).run();
  return Exit::success;
}

}  // namespace

Command add_tune(CLI::App& app) {
  const auto request = std::make_shared<TuneRequest>();
  CLI::App* parser = app.add_subcommand(
      "tune", "Find the fastest scheduler, streams and tile sizes, and save them for later runs");
  const auto add_list = [&](const char* flag, auto& field, const char* help) {
    return parser->add_option(flag, field, help)->type_name("LIST")->delimiter(',')->allow_extra_args(false);
  };
  parser->add_option("--budget", request->budget, "The time that it may take")
      ->type_name("SECONDS")
      ->transform(whole_number(1))
      ->capture_default_str();
  add_list("-n", request->sizes, "Orders; by default those that suit the machine and the budget")
      ->transform(whole_number(257));
  add_list("--routine", request->routines, "The factorizations; both by default")
      ->check(CLI::IsMember({"potrf", "getrf"}));
  add_list("--precision", request->precisions, "LAPACK's letters; d by default")
      ->check(CLI::IsMember({"s", "d", "c", "z"}));
  add_list("--where", request->where,
           "The memories that hold the matrix; by default host, and device if there is a GPU")
      ->check(CLI::IsMember({"host", "pinned", "device"}));
  return {parser, [request] { return run_tune(*request); }};
}

}  // namespace tegula::cli
