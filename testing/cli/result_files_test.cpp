#include "src/cli/io/result_files.hpp"

#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <limits>
#include <random>
#include <thread>

#include "src/cli/support/signals.hpp"
#include "testing/cli/harness.hpp"

namespace tegula::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;

class Results : public ScratchTest {
 protected:
  template <Scalar T>
  std::string written(const std::string& name, MatrixView<T> matrix) const {
    OutputFile output(path(name));
    write_matrix(output, matrix);
    output.commit();
    return contents(path(name));
  }

  template <Scalar T>
  void expect_same_bits(const std::string& name, std::vector<T> entries, Index rows) const {
    const Index cols = std::ssize(entries) / rows;
    written(name, MatrixView<T>(entries.data(), rows, cols));
    const auto reader = open_matrix(path(name));
    ASSERT_EQ(reader->header().rows, rows) << name;
    ASSERT_EQ(reader->header().cols, cols) << name;
    ASSERT_EQ(reader->header().complex, is_complex<T>) << name;
    std::vector<T> read(entries.size());
    reader->read(MatrixView<T>(read.data(), rows, cols));
    const auto bits = [](const std::vector<T>& values) {
      return std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    };
    EXPECT_TRUE(bits(read) == bits(entries)) << name;
  }
};

TEST_F(Results, ReadBackToTheSameBitsInEveryFormat) {
  std::mt19937_64 random(5);  // NOLINT(cert-*): the test must repeat
  const auto draw = [&] {
    return std::ldexp(std::uniform_real_distribution<>(-1, 1)(random),
                      static_cast<int>(random() % 2000) - 1000);
  };
  std::vector<double> reals = {std::numeric_limits<double>::max(), 5e-324, 0.1, 1e23, -0.0, 1.234};
  std::vector<Complex> entries = {{-0.0, -0.0}, {1e23, 0}, {0, -5e-324}};
  while (reals.size() < 600) reals.push_back(draw());
  while (entries.size() < 600) entries.emplace_back(draw(), draw());
  for (const std::string format : {"", ".mtx", ".npy", ".npz", ".csv", ".tsv", ".txt"}) {
    for (const char* compression : {"", ".gz", ".bz2", ".xz", ".zst"}) {
      expect_same_bits("x" + format + compression, reals, 20);
      expect_same_bits("x" + format + compression, entries, 20);
    }
    // Values that could pass for a header, row labels or a decimal comma
    for (const Index rows : {1, 2, 3, 6}) {
      expect_same_bits<double>("x" + format, {0, 1, 2, 1, 234, 5}, rows);
      expect_same_bits<double>("x" + format, {0, 1.234, 1, 2.345, 2, 3.456}, rows);
    }
  }
}

TEST_F(Results, HaveTheFormatThatTheirNameSays) {
  std::vector<Complex> entries = {{1, 2}, {3, -4}, 0.5, 1e-20};
  std::vector<double> reals = {1, 3, 0.5, 1e-20};
  const MatrixView<double> a(reals.data(), 2, 2);
  EXPECT_EQ(written("x.CSV", a), "1.0,0.5\n3.0,1e-20\n");
  EXPECT_EQ(written("x.tsv", a), "1.0\t0.5\n3.0\t1e-20\n");
  EXPECT_EQ(written("x.txt", MatrixView<Complex>(entries.data(), 2, 2)),
            "1.0+2.0j 0.5+0.0j\n3.0-4.0j 1e-20+0.0j\n");
  for (const char* name : {"x", "x.mtx", "x.out", "run.2"})
    EXPECT_THAT(written(name, a), StartsWith("%%MatrixMarket"));
  EXPECT_THAT(written("x.npz", a), AllOf(StartsWith("PK\x03\x04"), HasSubstr("X.npy")));
  EXPECT_THAT(written("x.mtx.gz", a), StartsWith("\x1f\x8b"));
  EXPECT_THAT(written("x.npy.bz2", a), StartsWith("BZh"));
  EXPECT_THAT(written("x.csv.xz", a), StartsWith("\xfd\x37zXZ"));
  EXPECT_THAT(written("x.zst", a), StartsWith("\x28\xb5\x2f\xfd"));
}

TEST_F(Results, InAFormatThatIsNotWrittenAreRefusedBeforeTheWork) {
  const std::string a = save("a.mtx", array_text({{2}}));
  const std::vector<std::vector<std::string>> cases = {
      {"solve", "-o", "x.mat"},  {"eig", "-o", "x.h5"},         {"eig", "--vectors", "x.XLSX"},
      {"svd", "-o", "x.tar.gz"}, {"svd", "--left", "x.mat.gz"}, {"svd", "--right", "x.csv.zip"}};
  for (const auto& words : cases) {
    const Finished run = tegula({words[0], a, words[1], path(words[2])});
    EXPECT_EQ(run.status, 2);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr("files are not written; end the name in .mtx"));
  }
  EXPECT_THAT(names_in_folder(), ElementsAre("a.mtx"));
}

TEST_F(Results, ReportAFullDiskThroughTheCompression) {
  std::vector<double> zeros(100000);
  for (const char* name : {"x.npz", "x.mtx.gz"}) {
    std::filesystem::create_symlink("/dev/full", path(name));
    EXPECT_THAT([&] { written(name, MatrixView<double>(zeros.data(), 1000, 100)); },
                ::testing::ThrowsMessage<BadInput>(HasSubstr("No space left")));
  }
}

TEST_F(Results, LeaveNothingBehindWhenASignalEndsTheCommand) {
  // The command writes the values, and then waits for a reader of the vectors' pipe.
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  std::vector<std::string> words = {std::filesystem::read_symlink("/proc/self/exe").parent_path() / "tegula",
                                    "eig",
                                    save("a.mtx", array_text({{2}})),
                                    "-o",
                                    save("w", "old"),
                                    "--vectors",
                                    path("pipe")};
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(), [](std::string& word) { return word.data(); });
  const auto values_are_written = [&] {
    std::error_code ignored;
    const std::string first = names_in_folder().front();
    return first.starts_with('.') && std::filesystem::file_size(path(first), ignored) > 0 && !ignored;
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    const auto inherited = std::signal(number, SIG_DFL);  // A job in the background starts with some ignored.
    pid_t child = 0;
    ASSERT_EQ(posix_spawn(&child, words[0].c_str(), nullptr, nullptr, argv.data(), environ), 0);
    (void)std::signal(number, inherited);
    for (int i = 0; i < 6000 && !values_are_written(); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EXPECT_TRUE(values_are_written());
    kill(child, number);
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == number) << status;
    EXPECT_THAT(names_in_folder(), ElementsAre("a.mtx", "pipe", "w"));
    EXPECT_EQ(contents(path("w")), "old");
  }
}

TEST(Signals, WaitWhileHeldAndStayIgnoredUnderNohup) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto interrupt = [] {
    (void)std::signal(SIGHUP, SIG_IGN);
    (void)std::signal(SIGTERM, SIG_DFL);
    clean_up_on_signals();
    (void)std::raise(SIGHUP);
    const SignalsHeld held;
    std::jthread([] { (void)std::raise(SIGTERM); }).join();
    (void)std::fputs("the step is done", stderr);
  };
  EXPECT_EXIT(interrupt(), ::testing::KilledBySignal(SIGTERM), "the step is done");
}

}  // namespace
}  // namespace tegula::cli
