#include <cmath>
#include <deque>
#include <functional>
#include <random>

#include "src/cli/tune/search.hpp"
#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;

/// A GPU node with a clock of its own, on which the search takes no real time.
class ModelRig : public Rig {
 public:
  /// The time of a call over that of the default.
  using Slowness = std::function<double(const Profile&, const TunedTile&)>;

  ModelRig(Slowness slowness, double noise, unsigned seed = 1)
      : slowness_(std::move(slowness)), noise_(1, 1 + noise), random_(seed) {}

  double now() const override { return now_; }

  void restart(const Profile& settings) override {
    now_ += restart_seconds;
    settings_ = settings;
  }

  double call(const TunedTile& trial) override {
    const auto n = static_cast<double>(trial.n);
    const double seconds = (2e-6 * n + n * n * n / 7e13) * slowness_(settings_, trial) * noise_(random_);
    now_ += seconds + (trial.on_device ? 0 : n * n / 2e9);
    return seconds;
  }

  static constexpr double restart_seconds = 1.5;

 private:
  Slowness slowness_;
  std::uniform_real_distribution<double> noise_;
  std::mt19937 random_;
  Profile settings_;
  double now_ = restart_seconds;
};

/// Both searches, as the command strings them together.
Profile search(Rig& rig, double budget) {
  std::vector<TunedTile> wanted;
  for (Index n = 4096; n <= 65536; n *= 2) {
    for (const bool on_device : {true, false}) wanted.push_back({Factorization::lu, 'd', on_device, n});
  }
  const std::vector<Surveyed> problems = survey(rig, wanted, 4096, budget / 2).problems;
  double for_tiles = 0;
  for (const Surveyed& each : problems) for_tiles += each.cost_of(calls_for_a_tile);
  const SettingsPlan plan{{"dmdar", "lws", "prio"}, {3, 6, 2}, ModelRig::restart_seconds};
  Profile found = search_settings(rig, problems, plan, budget - for_tiles).best;
  for (const TileResult& each : search_tiles(rig, problems, true, budget)) found.tiles.push_back(each.tuned);
  return found;
}

double best_with_lws_6_and_768(const Profile& settings, const TunedTile& trial) {
  const double scheduler = settings.scheduler == "lws" ? 0.9 : settings.scheduler == "prio" ? 10 : 1;
  const double tile =
      trial.tile == 0 ? 1 : 0.85 + 0.2 * std::abs(std::log2(static_cast<double>(trial.tile) / 768));
  return scheduler * tile * (settings.streams == 6 ? 0.9 : 1);
}

TEST(Search, FindsTheBestOfEachSetting) {
  ModelRig rig(best_with_lws_6_and_768, 0.02);
  const Profile found = search(rig, 120);
  EXPECT_EQ(found.scheduler, "lws");
  EXPECT_EQ(found.streams, 6);
  EXPECT_GE(found.tiles.size(), 6U);
  for (const TunedTile& each : found.tiles) EXPECT_EQ(each.tile, 768) << each.n;
}

TEST(Search, KeepsToAnyBudget) {
  for (const double budget : {2, 5, 10, 20, 40, 80, 160, 1000}) {
    ModelRig rig(best_with_lws_6_and_768, 0.2);
    search(rig, budget);
    EXPECT_LE(rig.now(), 1.02 * budget);
  }
}

TEST(Search, RarelyTakesNoiseForAGain) {
  int choices = 0;
  int changes = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    ModelRig rig([](const Profile&, const TunedTile&) { return 1.0; }, 0.3, seed);
    const Profile found = search(rig, 120);
    choices += 1 + static_cast<int>(found.tiles.size());
    changes += found.scheduler || found.streams ? 1 : 0;
    for (const TunedTile& each : found.tiles) changes += each.tile > 0 ? 1 : 0;
  }
  EXPECT_LT(50 * changes, choices);
}

TEST(Search, RefusesASchedulerThatSlowsTheLargeProblems) {
  const auto slowness = [](const Profile& settings, const TunedTile& trial) {
    if (!settings.scheduler) return 1.0;
    return trial.n < 32768 ? 0.7 : 1.2;
  };
  ModelRig rig(slowness, 0.02);
  EXPECT_EQ(search(rig, 120).scheduler, std::nullopt);
}

TEST(Search, NeverStartsAProblemThatIsFarTooLarge) {
  ModelRig rig(best_with_lws_6_and_768, 0);
  const Survey found = survey(rig, {{Factorization::lu, 'd', false, 200000}}, 4096, 10);
  EXPECT_LT(rig.now(), 10);
  ASSERT_EQ(found.skipped.size(), 1U);
  EXPECT_THAT(found.skipped.front().reason, HasSubstr("the budget is too short"));
}

class Tune : public ScratchTest {
 protected:
  void SetUp() override {
    ScratchTest::SetUp();
    variables_.emplace_back("XDG_CONFIG_HOME", path("config"));
    for (const char* name : {"TEGULA_PROFILE", "TEGULA_TILE", "TEGULA_SCHEDULER", "TEGULA_DETERMINISTIC"}) {
      variables_.emplace_back(name, "");
    }
  }

  Finished on_one_core(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--gpus", "0", "--cpus", "1"});
    return tegula(arguments);
  }

  /// The search ends long before this budget, which is for a busy machine.
  Finished tune(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"tune", "--budget", "60", "--routine", "potrf"});
    return on_one_core(arguments);
  }

 private:
  std::deque<ScopedVariable> variables_;
};

TEST_F(Tune, SavesAProfileThatLaterRunsUseAndAddTo) {
  EXPECT_THAT(on_one_core({"info"}).out, ContainsRegex("Profile +none\n"));
  const Finished first = tune({"-n", "300"});
  ASSERT_EQ(first.status, 0) << first.err;
  EXPECT_EQ(first.err, "");
  EXPECT_THAT(first.out, AllOf(ContainsRegex("lws +- +[0-9]"), ContainsRegex("dpotrf +host +300 +[1-9]"),
                               HasSubstr("Saved " + path("config/tegula/"))));

  const Finished second = tune({"-n", "300", "--precision", "s", "--scheduler", "prio"});
  ASSERT_EQ(second.status, 0) << second.err;
  EXPECT_THAT(second.out, Not(HasSubstr("lws")));
  EXPECT_THAT(on_one_core({"info"}).out,
              AllOf(ContainsRegex("Profile +" + path("config/tegula/")), HasSubstr("for dpotrf near n = 300"),
                    HasSubstr("for spotrf near n = 300")));
  EXPECT_THAT(tegula({"info", "--gpus", "0", "--cpus", "2"}).out,
              ContainsRegex("Profile +ignored: .*made for 1 worker on .*, not for 2 workers"));
}

TEST_F(Tune, KeepsAFileThatItCannotUse) {
  const std::string file = save("p", "tegula-profile 2\nend\n");
  save("p.old", "older");
  EXPECT_THAT(on_one_core({"info", "--profile", file}).out,
              HasSubstr("ignored: " + file + ":1: it has format version 2"));
  const Finished run = tune({"-n", "300", "--scheduler", "lws", "--profile", file});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.err, AllOf(HasSubstr("format version 2"), HasSubstr("kept as " + file + ".old2")));
  EXPECT_THAT(names_in_folder(), ElementsAre("p", "p.old", "p.old2"));
  EXPECT_EQ(contents(file + ".old2"), "tegula-profile 2\nend\n");
  EXPECT_THAT(contents(file), AllOf(HasSubstr("tile cholesky d host 300 "), Not(HasSubstr("lws"))));
}

TEST_F(Tune, RefusesBeforeItSpendsTheBudget) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> refusals = {
      {{"--profile", save("file", "") + "/below"}, "cannot write"},
      {{"--profile", path("")}, "it is a folder"},
      {{"--profile", "none"}, "nowhere to save"},
      {{"--tile", "64", "--scheduler", "lws"}, "nothing to tune"},
      {{"--where", "device"}, "needs a GPU"},
      {{"--where", "host,pinned"}, "only one"},
      {{"--precision", "d,q"}, "--precision"},
      {{"-n", "100"}, "from 257"},
      {{"-n", "2000000000"}, "is available"}};
  for (const auto& [arguments, cause] : refusals) {
    const Finished run = tune(arguments);
    EXPECT_EQ(run.status, 2) << cause;
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tegula::cli
