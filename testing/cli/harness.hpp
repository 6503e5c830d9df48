// Scratch files, and the `tegula` command as a child process.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "src/cli/io/matrix_file.hpp"

namespace tegula::cli {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Entries row by row, as one writes a matrix.
using Rows = std::vector<std::vector<Complex>>;

struct Finished {
  int status = -1;
  std::string out;
  std::string err;
};

/// Whether the command would use a GPU. It leaves the runtime stopped.
bool has_gpu();

std::string contents(const std::string& file);

/// Reads a real file as real, then widens it.
Rows read_rows(const std::string& file, const TableOptions& tables = {});

/// The message with which reading a file fails, or "accepted".
std::string refusal(const std::string& file, const TableOptions& tables = {});

/// A Matrix Market array, which is real if every entry is.
std::string array_text(const Rows& rows);

/// Sets an environment variable for the commands that a scope runs.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// A test with a folder of its own.
class ScratchTest : public ::testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  std::string path(const std::string& name) const { return folder_ / name; }
  /// Writes a file in the folder and returns its path.
  std::string save(const std::string& name, const std::string& bytes) const;
  std::vector<std::string> names_in_folder() const;

  /// Runs the command that lies beside the test program. `input` reaches it through a pipe.
  Finished tegula(std::vector<std::string> arguments, const std::string& input = "") const;

 private:
  std::filesystem::path folder_;
};

}  // namespace tegula::cli
