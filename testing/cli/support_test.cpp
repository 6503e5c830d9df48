#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "src/cli/support/memory.hpp"
#include "src/cli/support/progress.hpp"
#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using namespace std::chrono_literals;

using AvailableMemory = ScratchTest;
using ProgressLine = ScratchTest;

TEST_F(AvailableMemory, IsTheLeastRoomInAnyEnclosingGroup) {
  save("proc/meminfo", "MemTotal: 4000 kB\nMemAvailable: 1000 kB\n");
  EXPECT_EQ(available_bytes(path("")), 1024000);

  save("proc/self/cgroup", "0::/job/step\n");
  save("sys/fs/cgroup/job/step/memory.max", "max\n");
  save("sys/fs/cgroup/job/memory.max", "9000\n");
  save("sys/fs/cgroup/job/memory.current", "5000\n");
  save("sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 2500\nactive_file 500\n");
  EXPECT_EQ(available_bytes(path("")), 7000);
}

TEST_F(AvailableMemory, KnowsTheFirstVersionOfControlGroups) {
  save("proc/self/cgroup", "5:cpu:/other\n4:memory:/seen/only/outside/the/container\n");
  save("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n");
  save("sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n");
  save("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 1000\n");
  EXPECT_EQ(available_bytes(path("")), 6000);
}

std::string read_until(int descriptor, const std::string& wanted) {
  std::string text;
  pollfd ready{descriptor, POLLIN, 0};
  while (text.find(wanted) == std::string::npos && poll(&ready, 1, 30000) == 1) {
    std::array<char, 256> buffer{};
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count <= 0) break;
    text.append(buffer.data(), count);
  }
  return text;
}

TEST_F(ProgressLine, ShowsOnATerminalAndIsErased) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0) GTEST_SKIP() << "this machine has no pseudo-terminals";
  std::array<char, 128> name{};
  ASSERT_EQ(unlockpt(terminal), 0);
  ASSERT_EQ(ptsname_r(terminal, name.data(), name.size()), 0);
  std::FILE* stream = fdopen(open(name.data(), O_WRONLY | O_NOCTTY), "w");
  ASSERT_NE(stream, nullptr);
  { const Progress short_work("Never", {}, stream, 1h); }
  {
    const Progress progress(
        "LU", [] { return 0.25; }, stream, 0ms);
    EXPECT_THAT(read_until(terminal, "25%"), ::testing::StartsWith("\rLU: 25%"));
  }
  EXPECT_THAT(read_until(terminal, "\r\033[K"), ::testing::EndsWith("\r\033[K"));
  EXPECT_EQ(std::fclose(stream), 0);
  close(terminal);
}

TEST_F(ProgressLine, StaysOutOfAFile) {
  std::FILE* stream = std::fopen(path("log").c_str(), "w");
  ASSERT_NE(stream, nullptr);
  {
    const Progress progress("LU", {}, stream, 0ms);
    std::this_thread::sleep_for(50ms);
  }
  EXPECT_EQ(std::fclose(stream), 0);
  EXPECT_EQ(contents(path("log")), "");
}

}  // namespace
}  // namespace tegula::cli
