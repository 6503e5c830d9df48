#include "tegula/runtime.hpp"
#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using ::testing::ContainsRegex;

using App = ScratchTest;

TEST_F(App, PrintsItsVersionAndHelp) {
  const Finished asked = tegula({"--version"});
  EXPECT_EQ(asked.status, 0);
  EXPECT_EQ(asked.out, "tegula " + version() + "\n");
  for (const char* command : {"info", "solve", "eig", "svd", "bench"}) {
    const Finished help = tegula({command, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, AllOf(HasSubstr("--gpu-memory"), HasSubstr("--deterministic")));
  }
}

TEST_F(App, ExitsWithTwoOnBadUsage) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{}, "solve"},
      {{"invert"}, "invert"},
      {{"info", "--tiles", "3"}, "--tiles"},
      {{"info", "--tile", ""}, "--tile"},
      {{"info", "--devices", "0,one"}, "--devices: 'one'"},
      {{"--gpus", "1", "info", "--devices", "0"}, "devices"},
      {{"info", "--streams", "0"}, "--streams: '0'"},
      {{"info", "--streams", "9"}, "'streams' is 9, but must be at most 8"},
      {{"info", "--profile", ""}, "--profile: the file name is empty"},
      {{"solve"}, "A is required"}};
  for (const auto& [arguments, message] : cases) {
    const Finished run = tegula(arguments);
    EXPECT_EQ(run.status, 2) << message;
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST_F(App, InfoShowsSettingsFromEitherSideOfTheCommand) {
  const Finished run = tegula({"--deterministic", "--tile", "48", "--cpus", "1", "info", "--gpus", "0",
                               "--gpu-memory", "512", "--scheduler", "lws"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.err, "");
  for (const char* row : {"StarPU +1\\.", "CPU workers +1\n", "GPU +none: [^\n]", "Scheduler +lws\n",
                          "tile +48\n", "gpus +0\n", "gpu-memory +512 MiB\n", "deterministic +yes\n"}) {
    EXPECT_THAT(run.out, ContainsRegex(row));
  }
}

TEST_F(App, InfoShowsTheSwitchesForExperiments) {
  const ScopedVariable home("STARPU_HOME", path("starpu"));
  const ScopedVariable no_gpus("CUDA_VISIBLE_DEVICES", "");
  const Finished usual = tegula({"info", "--gpus", "0"});
  const Finished run = tegula({"--no-placement", "--streams", "3", "--history-models", "info", "--gpus", "0",
                               "--no-priorities", "--no-shortcuts", "--profile", "none"});
  ASSERT_EQ(run.status, 0) << run.err;
  for (const char* row : {"streams +3\n", "placement +no\n", "priorities +no\n", "shortcuts +no\n",
                          "history-models +yes\n", "  profile +none\n"}) {
    EXPECT_THAT(run.out, ContainsRegex(row));
    EXPECT_THAT(usual.out, Not(ContainsRegex(row)));
  }
}

TEST_F(App, InfoShowsEachDeviceWithItsFreeMemory) {
  const Machine node = machine();
  shutdown();
  if (node.devices.empty()) GTEST_SKIP() << "no GPU: " << node.why_no_gpu;
  const Finished run = tegula({"info"});
  ASSERT_EQ(run.status, 0) << run.err;
  for (const Device& device : node.devices) {
    EXPECT_THAT(run.out, AllOf(HasSubstr(device.name),
                               ContainsRegex("GPU " + std::to_string(device.id) + " .*iB free of .*iB")));
  }
}

}  // namespace
}  // namespace tegula::cli
