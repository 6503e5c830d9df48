// A trace is never lost in silence.
#include "src/runtime/trace/trace_file.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <barrier>
#include <deque>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>
#include <vector>

#include "tegula/errors.hpp"
#include "testing/runtime/process.hpp"
#include "testing/runtime/workload.hpp"

namespace tegula::test {
namespace {

namespace fs = std::filesystem;

std::ptrdiff_t files_in(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

void expect_traces(const TemporaryFolder& folder, int count) {
  EXPECT_EQ(files_in(folder / ""), count);
  EXPECT_TRUE(fs::exists(folder / "run.json"));
  for (const auto& file : fs::directory_iterator(folder / "")) {
    EXPECT_THAT(file.path().filename().string(), ::testing::MatchesRegex("run(\\.[0-9]+)?\\.json"));
    EXPECT_FALSE(nlohmann::json::parse(contents_of(file.path()))["traceEvents"].empty());
  }
}

TEST(TraceFile, ProcessesThatRunTogetherEachKeepTheirs) {
  constexpr int processes = 3;
  as_child([] {
    const fs::path meeting = std::getenv("MEETING");
    std::ofstream(meeting / std::to_string(getpid())) << "here";
    while (files_in(meeting) < processes) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_TRUE(solves());
    shutdown();  // it is written now, and again at exit
    EXPECT_TRUE(solves());
  });
  for (const bool has_old_file : {false, true}) {
    const TemporaryFolder folder;
    const TemporaryFolder meeting;
    if (has_old_file) std::ofstream(folder / "run.json") << "of an earlier run";
    std::deque<Child> children;
    for (int i = 0; i < processes; ++i)
      children.emplace_back(cpu_only({{"TEGULA_TRACE", folder / "run.json"}, {"MEETING", meeting / ""}}));
    for (Child& child : children) EXPECT_EQ(child.finish(), "");
    expect_traces(folder, processes);
  }
}

// Threads meet in the few calls that replace a file far more often than processes do.
TEST(TraceFile, WritersThatFoundTheSameFileLeaveOnlyTheirLastTraces) {
  constexpr int writers = 4;
  for (int round = 0; round < 300; ++round) {
    const TemporaryFolder folder;
    std::ofstream(folder / "run.json") << "of an earlier run";
    std::barrier have_looked(writers);
    const auto write_twice = [&](int writer) {
      runtime::TraceFile file(folder / "run.json");
      have_looked.arrive_and_wait();
      for (const char* which : {"first ", "last "})
        file.write([&](std::ostream& out) { out << which << writer; });
    };
    std::vector<std::jthread> threads(writers);
    for (int writer = 0; writer < writers; ++writer) threads[writer] = std::jthread(write_twice, writer);
    threads.clear();

    std::vector<std::string> traces;
    for (const auto& file : fs::directory_iterator(folder / "")) traces.push_back(contents_of(file.path()));
    ASSERT_THAT(traces, ::testing::UnorderedElementsAre("last 0", "last 1", "last 2", "last 3"));
    ASSERT_TRUE(fs::exists(folder / "run.json"));
  }
}

TEST(TraceFile, AFolderOfItsNameIsKept) {
  const TemporaryFolder folder;
  fs::create_directory(folder / "run.json");
  runtime::TraceFile file(folder / "run.json");
  EXPECT_THAT([&] { file.write([](std::ostream& out) { out << "a trace"; }); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("Is a directory")));
  EXPECT_TRUE(fs::is_directory(folder / "run.json"));
  EXPECT_EQ(files_in(folder / ""), 1);
}

TEST(TraceFile, OneThatCameBeforeOurFirstCallIsKept) {
  as_child([] {
    std::ofstream(std::getenv("TEGULA_TRACE")) << R"({"traceEvents": ["of another process"]})";
    EXPECT_TRUE(solves());
  });
  const TemporaryFolder folder;
  Child(cpu_only({{"TEGULA_TRACE", folder / "run.json"}})).finish();
  expect_traces(folder, 2);
}

TEST(TraceFile, ALaterRunReplacesIt) {
  as_child([] { EXPECT_TRUE(solves()); });
  const TemporaryFolder folder;
  for (int run = 0; run < 2; ++run) Child(cpu_only({{"TEGULA_TRACE", folder / "run.json"}})).finish();
  expect_traces(folder, 1);
}

TEST(TraceFile, AFailureToWriteItAtExitIsReported) {
  as_child([] {
    EXPECT_TRUE(solves());
    fs::remove(fs::path(*options().trace).parent_path());
  });
  const TemporaryFolder folder;
  EXPECT_EQ(Child(cpu_only({{"TEGULA_TRACE", folder / "run.json"}})).finish(),
            "tegula: cannot write the trace '" + folder / "run.json" + "': No such file or directory\n");
}

}  // namespace
}  // namespace tegula::test
