#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <regex>

#include "tegula/cholesky.hpp"
#include "tegula/lu.hpp"
#include "tegula/tuning.hpp"
#include "testing/runtime/process.hpp"
#include "testing/support/errors.hpp"

namespace tegula::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// Users have such files, so this text must never change. MODEL stands for this machine's.
constexpr const char* version_1 = R"(tegula-profile 1

# The workers that it is for.
cpu MODEL
cpus 1

scheduler lws
streams 3

# factorization, precision, memory, order, tile size
tile cholesky d host 600 96
tile cholesky d host 800 automatic
tile lu d host 400 48
tile lu z device 32768 1536

end
)";

/// The same, with a GPU.
constexpr const char* version_1_for_gpus = R"(tegula-profile 1
gpu NVIDIA H100 80GB HBM3
gpu NVIDIA H100 80GB HBM3
end
)";

std::string replaced(const std::string& text, const char* pattern, const std::string& by) {
  return std::regex_replace(text, std::regex(pattern), by);
}

/// A home of its own, for a process with one worker.
class Home {
 public:
  Home() { setenv("HOME", (folder_ / "home").c_str(), 1); }

  std::string operator/(const std::string& name) const { return folder_ / name; }

  std::string save(const std::string& content) const {
    std::ofstream(folder_ / "saved", std::ios::binary) << content;
    return folder_ / "saved";
  }

  std::string good_text() const {
    write_profile(folder_ / "empty", {});
    const std::string written = contents_of(folder_ / "empty");
    std::smatch model;
    EXPECT_TRUE(std::regex_search(written, model, std::regex("\ncpu (.+)")));
    return replaced(version_1, "MODEL", model[1]);
  }

 private:
  TemporaryFolder folder_;
};

std::string at_home(const std::function<void(const Home&)>& body) {
  const Environment environment = {
      {"TEGULA_CPUS", "1"}, {"TEGULA_PROFILE", std::nullopt}, {"XDG_CONFIG_HOME", std::nullopt}};
  return in_fresh_process(cpu_only(environment), [&] { body(Home()); });
}

Machine started_with(const Options& given) {
  shutdown();
  configure(given);
  return machine();
}

std::string refusal(const std::string& file) {
  try {
    read_profile(file);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

void expect_version_1(const Profile& profile) {
  EXPECT_EQ(profile.scheduler, "lws");
  EXPECT_EQ(profile.streams, 3);
  EXPECT_THAT(profile.tiles, ElementsAre(FieldsAre(Factorization::cholesky, 'd', false, 600, 96),
                                         FieldsAre(Factorization::cholesky, 'd', false, 800, 0),
                                         FieldsAre(Factorization::lu, 'd', false, 400, 48),
                                         FieldsAre(Factorization::lu, 'z', true, 32768, 1536)));
}

TEST(Profiles, OfVersion1AreReadHoweverTheyAreSpaced) {
  at_home([](const Home& home) {
    const std::string good = home.good_text();
    for (const std::string& content :
         {good, "\xEF\xBB\xBF" + replaced(good, "\n", "\r\n"), replaced(good, "\n", "\r"),
          replaced(good, " ", " \t "), replaced(good, " ", "\xC2\xA0"), good.substr(0, good.size() - 1),
          "\n# mine\n" + replaced(good, "\n", " # a note\n\n  ")}) {
      expect_version_1(read_profile(home.save(content)));
    }
    EXPECT_THAT(refusal(home.save(version_1_for_gpus)),
                HasSubstr(":2: it was made for 2 x NVIDIA H100 80GB HBM3, not for 1 worker on "));
  });
}

TEST(Profiles, AreRefusedWithTheLineAndTheCause) {
  at_home([](const Home& home) {
    const std::string good = home.good_text();
    const std::vector<std::array<const char*, 3>> damages = {
        {"profile 1", "profile 2", ":1: it has format version 2"},
        {"tegula-profile 1", "%%MatrixMarket", ":1: it is not a profile"},
        {"cpus 1", "cpus 64", ":4: it was made for 64 workers"},
        {"cpu .*", "cpu Z80", ":4: it was made for 1 worker on Z80"},
        {"cpus 1", "", ":16: it names no machine"},
        {"lws", "best", ":7: the scheduler 'best' is unknown"},
        {"lws", "lws prio", ":7: 'scheduler' takes one value"},
        {"lws", "l\x01s", ":7: it is binary"},
        {"streams 3", "streams 0", ":8: 'streams' is '0'"},
        {"streams 3", "streams 99999999999999999999", ":8: 'streams' is '9"},
        {"streams 3", "stream 3", ":8: 'stream' is not one of"},
        {"streams 3", "scheduler lws", ":8: 'scheduler' is given twice"},
        {"600 96", "600 9.6", ":11: the tile size is '9.6'"},
        {"600 96", "600", ":11: 'tile' takes"},
        {"800", "600", ":12: 'tile cholesky d host 600' is given twice"},
        {"lu d", "qr d", ":13: the factorization is 'qr'"},
        {"lu d", "lu h", ":13: the precision is 'h'"},
        {"1536", "2", ":14: the tile size is '2', not a whole number from 128"},
        {"end", "end\nstreams 2", ":17: there is text after 'end'"}};
    for (const auto& [pattern, by, cause] : damages) {
      EXPECT_THAT(refusal(home.save(replaced(good, pattern, by))), StartsWith(home / "saved" + cause));
    }
    for (std::size_t size = 0; size + 1 < good.size(); ++size) {
      EXPECT_THAT(refusal(home.save(good.substr(0, size))), HasSubstr(size < 16 ? "saved:" : "truncated"));
    }
  });
}

TEST(Profiles, ThatCannotBeUsedAreIgnoredAsAWhole) {
  const std::string printed = at_home([](const Home& home) {
    const std::string good = home.good_text();
    const std::string usual = machine().scheduler;
    ASSERT_EQ(mkfifo((home / "pipe").c_str(), 0600), 0);
    std::ofstream(home / "huge") << good << std::string(1 << 20, '\n');
    const std::map<std::string, std::string> causes = {{home / "missing", "No such file"},
                                                       {home / "", "a folder"},
                                                       {home / "pipe", "not a regular file"},
                                                       {home / "huge", "larger than"},
                                                       {home.save(replaced(good, "1536", "x")), "tile size"}};
    for (const auto& [file, cause] : causes) {
      const Machine node = started_with({.profile = file});
      EXPECT_EQ(node.scheduler, usual);
      EXPECT_EQ(node.profile, "");
      EXPECT_THAT(node.why_no_profile, AllOf(StartsWith(file), HasSubstr(cause)));
    }
  });
  EXPECT_THAT(printed, ::testing::Not(HasSubstr("missing")));
}

TEST(Profiles, LieInTheConfigurationFolderAndYieldToOptions) {
  at_home([](const Home& home) {
    EXPECT_THAT(profile_file(), AllOf(StartsWith(home / "home/.config/tegula/"), EndsWith(".profile")));
    EXPECT_EQ(machine().profile + machine().why_no_profile, "");
    write_profile(profile_file(), {"lws"});
    EXPECT_EQ(started_with({}).scheduler, "lws");
    EXPECT_EQ(machine().profile, profile_file());
    EXPECT_EQ(started_with({.scheduler = "prio"}).scheduler, "prio");
    EXPECT_NE(started_with({.profile = "none"}).scheduler, "lws");
    EXPECT_EQ(profile_file() + machine().profile + machine().why_no_profile, "");
    EXPECT_THAT(started_with({.cpus = 2}).why_no_profile, HasSubstr("not for 2 workers"));

    setenv("XDG_CONFIG_HOME", (home / "xdg").c_str(), 1);
    EXPECT_THAT(profile_file(), StartsWith(home / "xdg/tegula/"));
    setenv("XDG_CONFIG_HOME", "relative", 1);
    unsetenv("HOME");
    EXPECT_EQ(started_with({}).why_no_profile + profile_file(), "");
  });
}

TEST(Profiles, AreWrittenWholeOrNotAtAll) {
  at_home([](const Home& home) {
    const Profile profile = read_profile(home.save(home.good_text()));
    const std::string link = home / "link";
    fs::create_symlink("new/target", link);
    write_profile(link, profile);
    for (const Profile& illegal : {Profile{"lws\nstreams 2"}, Profile{{}, 0}, Profile{{}, {}, {{}}}}) {
      EXPECT_EQ(rejected_argument([&] { write_profile(link, illegal); }), "profile");
    }
    EXPECT_TRUE(fs::is_symlink(link));
    expect_version_1(read_profile(home / "new/target"));
    EXPECT_EQ(std::distance(fs::directory_iterator(home / "new"), {}), 1);
    EXPECT_THROW(write_profile(home / "new", profile), Error);
    EXPECT_THROW(write_profile(home / "saved/below", profile), Error);
  });
}

/// As the verbose line gives it.
template <class T>
Index tile_of(Factorization factorization, Index n) {
  std::vector<T> entries(n * n);
  for (Index i = 0; i < n; ++i) entries[i * n + i] = 1;
  std::vector<Index> pivots(n);
  const MatrixView a(entries.data(), n, n);
  ::testing::internal::CaptureStderr();
  EXPECT_TRUE((factorization == Factorization::lu ? getrf(a, pivots) : potrf(Uplo::lower, a)).ok());
  const std::string line = ::testing::internal::GetCapturedStderr();
  return std::stol(line.substr(line.find("tile ") + 5));
}

TEST(Profiles, GiveTheirTilesToLikeProblemsOnly) {
  at_home([](const Home& home) {
    const std::string file = home.save(home.good_text());
    started_with({.verbose = true, .profile = file});
    EXPECT_EQ(tile_of<double>(Factorization::cholesky, 400), 96);
    EXPECT_NE(tile_of<double>(Factorization::cholesky, 399), 96);
    EXPECT_EQ(tile_of<double>(Factorization::cholesky, 690), 96);
    EXPECT_GT(tile_of<double>(Factorization::cholesky, 700), 96);  // nearer to 800
    EXPECT_NE(tile_of<float>(Factorization::cholesky, 600), 96);
    EXPECT_EQ(tile_of<double>(Factorization::lu, 600), 48);
    EXPECT_NE(tile_of<double>(Factorization::lu, 601), 48);
    configure({.tile = 200, .verbose = true, .profile = file});
    EXPECT_EQ(tile_of<double>(Factorization::lu, 400), 200);
    configure({.verbose = true, .deterministic = true, .profile = file});
    EXPECT_NE(tile_of<double>(Factorization::lu, 400), 48);
  });
}

}  // namespace
}  // namespace tegula::test
