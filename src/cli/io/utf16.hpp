#pragma once

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "src/cli/io/byte_stream.hpp"
#include "src/cli/support/error.hpp"

namespace tegula::cli {

/// Turns UTF-16 with a byte order mark, as Excel's "Unicode text" and PowerShell's `>` write it, into UTF-8.
class Utf16Decoder : public ByteStream {
 public:
  /// `start` holds the bytes that have already been taken from the source. `name` is for messages.
  Utf16Decoder(ByteStream& source, std::string start, std::string name)
      : source_(source), pending_(std::move(start)), name_(std::move(name)) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw BadInput("{}: this system cannot convert UTF-16 text; save the file as UTF-8", name_);
    }
    converter_.reset(converter);
  }

  std::string_view next() override {
    for (bool ended = false; !ended;) {
      const std::string_view bytes = source_.next();
      ended = bytes.empty();
      pending_ += bytes;
      text_.resize(2 * pending_.size());
      char* in = pending_.data();
      char* out = text_.data();
      std::size_t in_left = pending_.size();
      std::size_t out_left = text_.size();
      const bool whole =
          iconv(converter_.get(), &in, &in_left, &out, &out_left) != static_cast<std::size_t>(-1);
      // EINVAL means that the bytes end inside a character.
      if (!whole && (errno != EINVAL || ended))
        throw BadInput("{}: the UTF-16 text is truncated or damaged", name_);
      pending_.erase(0, pending_.size() - in_left);
      if (out != text_.data()) return {text_.data(), out};
    }
    return {};
  }

 private:
  ByteStream& source_;
  std::string pending_;
  std::string text_;
  std::string name_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
};

}  // namespace tegula::cli
