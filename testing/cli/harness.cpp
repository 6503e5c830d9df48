#include "testing/cli/harness.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "src/cli/support/error.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {
namespace {

namespace fs = std::filesystem;

template <Scalar T>
Rows read_as(MatrixReader& reader) {
  const Header header = reader.header();
  std::vector<T> entries(header.rows * header.cols, T(-77));
  const MatrixView<T> view(entries.data(), header.rows, header.cols);
  reader.read(view);
  Rows rows(header.rows, std::vector<Complex>(header.cols));
  for (Index i = 0; i < header.rows; ++i) {
    for (Index j = 0; j < header.cols; ++j) rows[i][j] = view(i, j);
  }
  return rows;
}

}  // namespace

bool has_gpu() {
  static const bool found = [] {
    const bool any = !machine().cuda_devices().empty();
    shutdown();
    return any;
  }();
  return found;
}

std::string contents(const std::string& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

Rows read_rows(const std::string& file, const TableOptions& tables) {
  const auto reader = open_matrix(file, tables);
  return reader->header().complex ? read_as<Complex>(*reader) : read_as<double>(*reader);
}

std::string refusal(const std::string& file, const TableOptions& tables) {
  try {
    read_rows(file, tables);
  } catch (const BadInput& error) {
    return error.what();
  }
  return "accepted";
}

std::string array_text(const Rows& rows) {
  bool complex = false;
  for (const auto& row : rows) {
    for (const Complex x : row) complex = complex || x.imag() != 0;
  }
  std::string text = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                                 complex ? "complex" : "real", rows.size(), rows[0].size());
  for (std::size_t j = 0; j < rows[0].size(); ++j) {
    for (const auto& row : rows) {
      text +=
          complex ? fmt::format("{} {}\n", row[j].real(), row[j].imag()) : fmt::format("{}\n", row[j].real());
    }
  }
  return text;
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : name_(name) {
  if (const char* const old = std::getenv(name)) before_ = old;
  setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

void ScratchTest::SetUp() {
  std::string name = fs::temp_directory_path() / "tegula-cli-XXXXXX";
  ASSERT_NE(mkdtemp(name.data()), nullptr);
  folder_ = name;
}

void ScratchTest::TearDown() { fs::remove_all(folder_); }

std::string ScratchTest::save(const std::string& name, const std::string& bytes) const {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::vector<std::string> ScratchTest::names_in_folder() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_)) names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

Finished ScratchTest::tegula(std::vector<std::string> arguments, const std::string& input) const {
  arguments.insert(arguments.begin(), fs::read_symlink("/proc/self/exe").parent_path() / "tegula");
  std::vector<char*> argv(arguments.size() + 1);
  std::transform(arguments.begin(), arguments.end(), argv.begin(),
                 [](std::string& word) { return word.data(); });

  // The input is small, so it fits the pipe before anyone reads.
  std::array<int, 2> ends{};
  EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  EXPECT_EQ(write(ends[1], input.data(), input.size()), std::ssize(input));
  close(ends[1]);

  const std::string out = path("stdout");
  const std::string err = path("stderr");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  const int failure = posix_spawn(&child, arguments[0].c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  int status = 0;
  if (failure != 0 || waitpid(child, &status, 0) != child) return {-1, "", "cannot run " + arguments[0]};

  Finished result{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents(out),
                  contents(err)};
  fs::remove(out);
  fs::remove(err);
  return result;
}

}  // namespace tegula::cli
