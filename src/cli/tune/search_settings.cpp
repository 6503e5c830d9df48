#include <fmt/core.h>

#include <cmath>
#include <span>

#include "src/cli/tune/names.hpp"
#include "src/cli/tune/samples.hpp"
#include "src/cli/tune/search.hpp"

namespace tegula::cli {
namespace {

constexpr int trial_calls = 2;
constexpr int confirming_calls = 8;
constexpr double hopeless = 1.5;         // a trial that is this much slower ends at once
constexpr double tolerated_loss = 1.05;  // on any one problem

/// One at a time: the best scheduler, then the best streams for it. Trials use the cheapest problems, the
/// probes.
class SettingsSearch {
 public:
  SettingsSearch(Rig& rig, std::span<const Surveyed> problems, const SettingsPlan& plan, double deadline)
      : rig_(rig), problems_(problems), plan_(plan), deadline_(deadline), probes_(problems) {
    const auto trials = static_cast<double>(plan.schedulers.size() + plan.streams.size());
    while (probes_.size() > 2 && !has_time_for(trials)) probes_ = probes_.first(probes_.size() - 1);
  }

  SettingsResult run() {
    for (const std::string& scheduler : plan_.schedulers) attempt({scheduler, {}});
    const std::optional<std::string> scheduler = leader_.settings.scheduler;
    for (const int streams : plan_.streams) attempt({scheduler, streams});

    if (result_.trials.empty()) {
      result_.verdict = "The budget is too short to try other schedulers or streams.";
      return result_;
    }
    if (leader_.ratio == 1) {
      result_.verdict = "None beats the default.";
    } else if (confirm()) {
      result_.best = leader_.settings;
      return result_;
    }
    rig_.restart({});
    return result_;
  }

 private:
  /// A restart, and for each problem a warm-up and `calls` more.
  double cost_of(std::span<const Surveyed> problems, int calls) const {
    double seconds = plan_.restart_seconds;
    for (const Surveyed& each : problems) seconds += each.cost_of(1 + calls);
    return seconds;
  }

  /// It leaves enough to confirm the best.
  bool has_time_for(double trials) const {
    const double to_confirm = 2 * cost_of(probes_, confirming_calls / 2) +
                              cost_of(probes_, confirming_calls) +
                              cost_of(problems_.subspan(probes_.size()), trial_calls) + plan_.restart_seconds;
    return rig_.now() + trials * cost_of(probes_, trial_calls) + to_confirm <= deadline_;
  }

  /// After a warm-up.
  Samples sample(const Surveyed& probe, int calls) {
    rig_.call(probe.problem);
    Samples samples(calls);
    for (double& seconds : samples) seconds = rig_.call(probe.problem);
    return samples;
  }

  void attempt(const Profile& settings) {
    if (!has_time_for(1)) return;
    rig_.restart(settings);
    double logarithms = 0;
    double count = 0;
    SettingsTrial trial{settings};
    for (const Surveyed& probe : probes_) {
      const double ratio = fastest(sample(probe, trial_calls)) / probe.seconds;
      logarithms += std::log(ratio);
      trial.ratio = ratio > hopeless ? ratio : std::exp(logarithms / ++count);
      if (ratio > hopeless) break;
    }
    result_.trials.push_back(trial);
    if (trial.ratio < worthwhile * leader_.ratio) leader_ = trial;
  }

  /// Adds `calls` samples for each probe.
  void add_samples(const Profile& settings, int calls, std::vector<Samples>& all) {
    rig_.restart(settings);
    for (std::size_t i = 0; i < probes_.size(); ++i) {
      for (const double seconds : sample(probes_[i], calls)) all[i].push_back(seconds);
    }
  }

  /// For each repetition, the geometric mean over the probes.
  static Samples overall(const std::vector<Samples>& all) {
    Samples means(all.front().size(), 1);
    for (const Samples& samples : all) {
      for (std::size_t i = 0; i < means.size(); ++i)
        means[i] *= std::pow(samples[i], 1.0 / static_cast<double>(all.size()));
    }
    return means;
  }

  /// The default runs before and after the leader, so that a drift in speed favours neither.
  bool confirm() {
    std::vector<Samples> base(probes_.size());
    std::vector<Samples> change(probes_.size());
    add_samples({}, confirming_calls / 2, base);
    add_samples(leader_.settings, confirming_calls, change);
    add_samples({}, confirming_calls / 2, base);
    if (!beats(overall(change), overall(base))) {
      result_.verdict = "Measured again, none beats the default by more than the noise.";
      return false;
    }

    rig_.restart(leader_.settings);
    for (std::size_t i = 0; i < problems_.size(); ++i) {
      const Surveyed& each = problems_[i];
      const double ratio = i < probes_.size() ? median(change[i]) / median(base[i])
                                              : fastest(sample(each, trial_calls)) / each.seconds;
      if (ratio > tolerated_loss) {
        result_.verdict = fmt::format("The default stays, as the best of these slows {} at n = {} on the {}.",
                                      routine_of(each.problem), each.problem.n, memory_of(each.problem));
        return false;
      }
    }
    result_.verdict = fmt::format("Measured again, the best takes {:.2f} of the default's time, and is kept.",
                                  median(overall(change)) / median(overall(base)));
    return true;
  }

  Rig& rig_;
  std::span<const Surveyed> problems_;
  const SettingsPlan& plan_;
  double deadline_;
  std::span<const Surveyed> probes_;
  SettingsTrial leader_{{}, 1};
  SettingsResult result_;
};

}  // namespace

SettingsResult search_settings(Rig& rig, const std::vector<Surveyed>& problems, const SettingsPlan& plan,
                               double deadline) {
  return SettingsSearch(rig, problems, plan, deadline).run();
}

}  // namespace tegula::cli
