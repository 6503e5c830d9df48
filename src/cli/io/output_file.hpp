#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "src/cli/io/byte_stream.hpp"

namespace tegula::cli {

/// A result that replaces a file only once it is complete. A symbolic link is followed and kept. What cannot
/// be replaced (a device, a pipe, standard output) is written directly. Failures throw BadInput.
class OutputFile : public ByteSink {
 public:
  /// Finds out now whether the place can be written, and leaves nothing there.
  explicit OutputFile(std::string name);
  ~OutputFile() override;

  const std::string& name() const { return name_; }
  bool is_standard_output() const { return descriptor_ == 1; }
  /// Whether one would replace the other, or both go to the same standard stream.
  bool collides_with(const OutputFile& other) const;

  void write(std::string_view bytes) override;
  /// All that can fail for lack of room. Call it before commit() if several files belong together.
  void finish();
  void commit();

 private:
  void check(bool succeeded) const;
  void open();
  void discard();

  std::string name_;
  int descriptor_ = -1;           ///< of the standard stream that the name stands for
  std::filesystem::path target_;  ///< the file to replace; empty when writing directly
  std::filesystem::path temporary_;
  bool finished_ = false;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace tegula::cli
