#pragma once

#include <atomic>
#include <cstdio>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "src/cli/io/byte_stream.hpp"

namespace tegula::cli {

/// The bytes of a file or a pipe. What has come through a pipe is kept in memory until last_pass(), so that
/// it can be read again.
class StoredFile : public ByteStream {
 public:
  explicit StoredFile(std::string path);

  std::string_view next() override;
  void rewind();
  /// Promises that rewind() will not be called again.
  void last_pass() { keeps_ = false; }

  /// The part that has been read, if the size is known. Any thread may ask.
  std::optional<double> fraction() const;

 private:
  void check(bool succeeded) const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::optional<std::size_t> size_;  ///< of a regular file
  std::atomic<std::size_t> position_ = 0;
  std::string chunk_;
  bool keeps_ = true;
  std::deque<std::string> kept_;
  std::size_t next_kept_ = 0;
};

}  // namespace tegula::cli
