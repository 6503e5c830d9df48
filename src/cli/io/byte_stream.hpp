#pragma once

#include <string_view>

namespace tegula::cli {

/// One step on the way from a stored file to its text or data. Failures throw BadInput.
class ByteStream {
 public:
  ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  /// The next bytes, valid until the next call. They are empty only at the end.
  virtual std::string_view next() = 0;
};

/// One step on the way from a result's text or data to a stored file. Failures throw BadInput.
class ByteSink {
 public:
  ByteSink() = default;
  ByteSink(const ByteSink&) = delete;
  ByteSink& operator=(const ByteSink&) = delete;
  virtual ~ByteSink() = default;

  virtual void write(std::string_view bytes) = 0;
};

}  // namespace tegula::cli
