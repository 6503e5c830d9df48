#include <nlohmann/json.hpp>
#include <sstream>

#include "src/cli/bench/measure.hpp"
#include "src/cli/bench/report.hpp"
#include "src/cli/bench/routines.hpp"
#include "tegula/runtime.hpp"
#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using nlohmann::json;

using Bench = ScratchTest;

std::vector<json> objects(const std::string& text) {
  std::vector<json> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(json::parse(line));
  return lines;
}

bool has_gpu() {
  static const bool found = [] {
    const bool any = !machine().devices.empty();
    shutdown();
    return any;
  }();
  return found;
}

template <Scalar T>
void expect_every_routine_to_pass(Memory memory) {
  for (const auto& listed : routines<double>()) {
    const auto problem = find_routine<T>(listed.name).make({listed.rectangular() ? 53 : 70, 70, memory});
    const Measurement result = measure(*problem, {2, CheckMethod::exact, false});
    EXPECT_EQ(result.failure, "") << listed.name;
    EXPECT_FALSE(result.tasks.empty()) << listed.name;
  }
}

TEST_F(Bench, EveryRoutinePassesInEveryPrecision) {
  configure({.tile = 16});
  for (const Memory memory : {Memory::pageable, Memory::pinned}) {
    expect_every_routine_to_pass<float>(memory);
    expect_every_routine_to_pass<double>(memory);
    expect_every_routine_to_pass<std::complex<float>>(memory);
    expect_every_routine_to_pass<std::complex<double>>(memory);
  }
  configure({});
  shutdown();
}

TEST_F(Bench, PrintsTheFixedFieldsForEachSize) {
  const Finished run =
      tegula({"--tile", "64", "bench", "-n", "0,100,600", "getrf", "-m", "0130", "--precision", "z",
              "--where", "pinned", "--check", "--peer", "--repeat", "1", "--json"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.err, "");
  const std::vector<json> lines = objects(run.out);
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[0]["status"], "ok");
  EXPECT_EQ(lines[1]["n"], 100);
  const json& line = lines[2];
  EXPECT_EQ(line.at("routine"), "getrf");
  EXPECT_EQ(line.at("precision"), "z");
  EXPECT_EQ(line.at("m"), 130);
  EXPECT_EQ(line.at("n"), 600);
  EXPECT_EQ(line.at("where"), "pinned");
  EXPECT_EQ(line.at("status"), "ok");
  EXPECT_NEAR(line.at("gflops").get<double>() * line.at("seconds").get<double>() * 1e9,
              4 * 130 * 130 * (600 - 130 / 3.0), 1);
  EXPECT_LT(line.at("error").get<double>(), 30);
  EXPECT_TRUE(line.at("tasks").is_object() && !line.at("tasks").empty());
  EXPECT_EQ(line.at("peer"), has_gpu() ? "cuSOLVER" : "LAPACK");
  EXPECT_GT(line.at("peer_seconds").get<double>(), 0);
  EXPECT_GT(line.at("first_seconds").get<double>(), 0);
  EXPECT_TRUE(line.at("gpu_extra_bytes").is_number_unsigned());
}

TEST_F(Bench, CountsTheTasksOfOneCall) {
  const auto tasks = [&](const char* repeat) {
    const Finished run =
        tegula({"bench", "potrf", "-n", "64", "--tile", "16", "--gpus", "0", "--json", "--repeat", repeat});
    EXPECT_EQ(run.status, 0) << run.err;
    return objects(run.out).at(0).at("tasks");
  };
  const json once = tasks("1");
  EXPECT_GT(once.at("cpu"), 1);
  EXPECT_EQ(tasks("4"), once);
}

TEST_F(Bench, ShowsATableWithThePeersTimeOverOurs) {
  Measurement result;
  result.seconds = 2;
  result.flops = 8e9;
  result.peer = "LAPACK";
  result.peer_seconds = 3;
  result.tasks = {{"cpu", 12}, {"cuda0", 340}};
  EXPECT_THAT(table_header(true), HasSubstr("peer/ours"));
  EXPECT_THAT(
      table_row({"potrf", "d", {}, 100, "host"}, result, true),
      ::testing::MatchesRegex("dpotrf +100 +host +2.0+ +4.0 +- +ok +LAPACK +3.0+ +1.50 +cpu 12, cuda0 340"));
}

TEST_F(Bench, RunsOnTheDeviceBesideCusolver) {
  if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  for (const char* routine : {"gemm", "posv", "gesv"}) {
    const Finished run =
        tegula({"bench", routine, "-n", "0,300,4500", "--where", "device", "--check", "--peer", "--json"});
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(run.err, "");
    const json line = objects(run.out).at(2);
    EXPECT_LT(line.at("error").get<double>(), 30);
    EXPECT_THAT(line.at("tasks").dump(), HasSubstr("cuda"));
    EXPECT_GT(line.at("peer_seconds").get<double>(), 0);
  }
}

// Case P7.
TEST_F(Bench, NamesAnIllegalArgumentAndPrintsNoSpeed) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"potrf", "-n", "-5"}, "-n: '-5'"},
      {{"potrf", "-n", "10,x"}, "-n: 'x'"},
      {{"potrf", "-n", "1e3"}, "-n: '1e3'"},
      {{"potrf", "-n", "99999999999999999999"}, "-n: "},
      {{"potrf"}, "-n is required"},
      {{"potrf", "-n", "10", "-m", "5"}, "-m: potrf takes only square"},
      {{"getrf", "-n", "10", "-m", "-1"}, "-m: '-1'"},
      {{"dgetrf", "-n", "10"}, "dgetrf"},
      {{"potrf", "-n", "10", "--precision", "q"}, "--precision"},
      {{"potrf", "-n", "10", "--where", "disk"}, "--where"},
      {{"potrf", "-n", "10", "--repeat", "0"}, "--repeat"},
      {{"potrf", "-n", "10", "--tile", "0"}, "--tile"},
      {{"potrf", "-n", "10", "--cpus", "-1"}, "--cpus"},
      {{"potrf", "-n", "10", "--gpus", "1", "--devices", "0"}, "--devices"},
      {{"potrf", "-n", "10", "--gpus", "0", "--scheduler", "nonesuch"}, "scheduler"},
      {{"potrf", "-n", "10", "--gpus", "0", "--where", "device"}, "--where device needs a GPU"},
  };
  for (auto [arguments, message] : cases) {
    arguments.insert(arguments.begin(), "bench");
    const Finished run = tegula(arguments);
    EXPECT_EQ(run.status, 2) << message;
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, AllOf(HasSubstr(message), Not(HasSubstr("of memory"))));
  }
}

TEST_F(Bench, RefusesAListWithASizeThatCannotFit) {
  const Finished run = tegula({"bench", "gemm", "-n", "10,2147483647", "--precision", "z", "--gpus", "0"});
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr("needs 192.0 EiB of memory"));
}

/// A routine with the outcome that a test chooses.
class Scripted : public Problem<double> {
 public:
  Scripted(Status status, double error) : status_(status), error_(error) {}

  double real_flops() const override { return 1e6; }
  void reset() override { log_ += 'r'; }
  Status run() override {
    log_ += 'c';
    return status_;
  }
  PeerCall prepare(Peer<double>& /*peer*/) override { return {}; }
  Outputs<double> outputs() override { return {}; }
  double error(CheckMethod /*method*/) override { return error_; }
  const std::string& log() const { return log_; }

 private:
  Status status_;
  double error_;
  std::string log_;
};

TEST(Measure, RestoresTheInputBeforeTheWarmUpAndEachCall) {
  Scripted problem({}, 29);
  EXPECT_EQ(measure(problem, {2, CheckMethod::exact, false}).failure, "");
  EXPECT_EQ(problem.log(), "rcrcrc");
}

TEST(Measure, GivesAFailedRunNoSpeed) {
  for (Scripted problem :
       {Scripted({}, 30), Scripted({}, std::nan("")), Scripted({Outcome::singular, 3}, 0)}) {
    const Measurement result = measure(problem, {1, CheckMethod::exact, false});
    const Label label{"getrf", "d", 5, 5, "host"};
    const json line = json::parse(json_line(label, result));
    EXPECT_EQ(line.at("status"), "failed");
    EXPECT_FALSE(line.contains("gflops"));
    EXPECT_THAT(table_row(label, result, false), ::testing::ContainsRegex("host +- +- .*failed"));
  }
}

}  // namespace
}  // namespace tegula::cli
