// Tests of start-up need a process in which nothing has run yet. They start their own program again,
// with only the current test selected.
#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tegula::test {

/// Changes to a child's environment. No value removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

/// `changes`, for a child that ignores the TEGULA_ variables of the test run and leaves the GPUs alone,
/// which take a second to start.
Environment cpu_only(Environment changes = {});

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string contents_of(const std::string& file);

/// In a child, runs `body` under an alarm and exits. In the parent it does nothing. It must come first in
/// a test, since the child runs all that precedes it.
void as_child(const std::function<void()>& body);

/// Lets a long test in a child go on for as long as it makes progress.
void restart_alarm();

class Child {
 public:
  /// The child is bound to `cores`, unless that is empty.
  explicit Child(const Environment& environment = {}, const std::vector<int>& cores = {});

  /// Waits, makes the child's failure or skip that of this test, and returns all that it printed.
  std::string finish(int expected_status = 0);

 private:
  TemporaryFolder folder_;
  pid_t pid_ = 0;
};

/// Runs `body` in one child, and returns all that it printed.
std::string in_fresh_process(const Environment& environment, const std::function<void()>& body);

/// Waits for a process, and says how it ended if its status is not 0.
std::string wait_for_exit(pid_t pid);

/// The cores that the calling thread may use.
std::vector<int> allowed_cores();
void bind_this_thread(const std::vector<int>& cores);

/// The cores that each thread of this process may use.
std::vector<std::vector<int>> cores_of_all_threads();

}  // namespace tegula::test
