#pragma once

#include <atomic>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tegula/types.hpp"

namespace tegula::cli {

/// A file or a pipe, read once from its start. Failures throw BadInput.
class InputFile {
 public:
  explicit InputFile(std::string name);

  const std::string& name() const { return name_; }

  /// Up to `count` of the next bytes; fewer only at the end. A view is valid until the next call.
  std::string_view peek(std::size_t count);
  std::string_view take(std::size_t count);

  /// The next line without its LF, CRLF or CR, or nothing at the end.
  std::optional<std::string_view> line();
  /// Of the line that was read last, counted from 1.
  Index line_number() const { return line_number_; }

  /// The part that has been read, if the size is known. Any thread may ask.
  std::optional<double> fraction() const;

 private:
  bool refill();

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string buffer_;
  std::size_t next_ = 0;
  Index line_number_ = 0;
  std::size_t size_ = 0;
  std::atomic<std::size_t> bytes_read_ = 0;
};

/// Text from a file, made fit for a message: quoted, shortened, and with all but printable ASCII escaped.
std::string quote(std::string_view text);

std::string lowercase(std::string_view text);

}  // namespace tegula::cli
