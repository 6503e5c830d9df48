#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "src/cli/support/error.hpp"
#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::ThrowsMessage;

using Output = ScratchTest;

void replace(const std::string& name, const std::string& bytes) {
  OutputFile file(name);
  file.write(bytes);
  file.commit();
}

TEST_F(Output, ChangesNothingUntilItIsCommitted) {
  {
    OutputFile file(save("x", "old"));
    EXPECT_THAT(names_in_folder(), ElementsAre("x"));
    file.write(std::string(100000, 'n'));
    EXPECT_EQ(contents(path("x")), "old");
  }
  EXPECT_EQ(contents(path("x")), "old");
  EXPECT_THAT(names_in_folder(), ElementsAre("x"));
}

TEST_F(Output, KeepsTheModeAndTheLinks) {
  const auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(save("folder/x", "old"), mode);
  fs::create_symlink("folder/x", path("link"));
  replace(path("link"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(contents(path("folder/x")), "new");
  EXPECT_EQ(fs::status(path("folder/x")).permissions(), mode);

  fs::create_symlink("folder/y", path("dangling"));
  replace(path("dangling"), "made");
  EXPECT_EQ(contents(path("folder/y")), "made");
}

TEST_F(Output, FindsAnUnwritablePlaceAtOnce) {
  fs::create_symlink("loop", path("loop"));
  const auto opening = [this](const std::string& name) {
    return [name, this] { OutputFile file(path(name)); };
  };
  EXPECT_THAT(opening("absent/x"), ThrowsMessage<BadInput>(HasSubstr("absent/x: No such file")));
  EXPECT_THAT(opening("."), ThrowsMessage<BadInput>(HasSubstr("is a directory")));
  EXPECT_THAT(opening("loop"), ThrowsMessage<BadInput>(HasSubstr("symbolic links")));
}

TEST_F(Output, RespectsAReadOnlyFile) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write any file";
  fs::permissions(save("x", "old"), fs::perms::owner_read);
  EXPECT_THAT([&] { replace(path("x"), "new"); }, ThrowsMessage<BadInput>(HasSubstr("Permission denied")));
}

TEST_F(Output, KeepsTheOldFileWhenSpaceRunsOut) {
  save("x", "old");
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  std::string message;
  try {
    replace(path("x"), std::string(200, 'n'));
  } catch (const BadInput& error) {
    message = error.what();
  }
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
  (void)std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, HasSubstr("File too large"));
  EXPECT_EQ(contents(path("x")), "old");
  EXPECT_THAT(names_in_folder(), ElementsAre("x"));
}

TEST_F(Output, WritesIntoAPipeInPlace) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  std::string received;
  std::jthread reader([&] { received = contents(path("pipe")); });
  replace(path("pipe"), "new");
  reader.join();
  EXPECT_EQ(received, "new");
  EXPECT_TRUE(fs::is_fifo(path("pipe")));
}

}  // namespace
}  // namespace tegula::cli
