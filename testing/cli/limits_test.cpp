// The command under a limit on its address space.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <string>

namespace tegula::test {
namespace {

TEST(UnderALimit, TheCommandEndsWithItsResultOrSaysThatMemoryIsShort) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs terabytes of address space";
#endif
  const std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("tegula");
  int status = 0;
  for (int mebibytes = 1200; mebibytes <= 2000; mebibytes += 100) {
    const std::string command = "ulimit -v " + std::to_string(mebibytes << 10) + " && timeout 30 '" +
                                program + "' bench gesv -n 400 --repeat 1 2>&1";
    FILE* const pipe = popen(command.c_str(), "r");
    std::array<char, 4096> output{};
    ASSERT_GT(std::fread(output.data(), 1, output.size() - 1, pipe), 0U);
    const int ending = pclose(pipe);
    ASSERT_TRUE(WIFEXITED(ending)) << command;
    status = WEXITSTATUS(ending);
    constexpr int libraries_do_not_fit = 127;
    if (status == 0 || status == libraries_do_not_fit) continue;
    EXPECT_LT(status, 124) << command << " hangs or crashes:\n" << output.data();
    EXPECT_THAT(output.data(), ::testing::HasSubstr("memory")) << command;
  }
  EXPECT_EQ(status, 0) << "2000 MiB are enough";
}

}  // namespace
}  // namespace tegula::test
