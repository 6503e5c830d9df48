#pragma once

#include <iconv.h>

#include <memory>
#include <string>

#include "src/cli/io/byte_stream.hpp"

namespace tegula::cli {

/// Turns UTF-16 with a byte order mark, as Excel's "Unicode text" and PowerShell's `>` write it, into UTF-8.
class Utf16Decoder : public ByteStream {
 public:
  /// `start` holds the bytes that have already been taken from the source. `name` is for messages.
  Utf16Decoder(ByteStream& source, std::string start, std::string name);

  std::string_view next() override;

 private:
  ByteStream& source_;
  std::string pending_;
  std::string text_;
  std::string name_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
};

}  // namespace tegula::cli
