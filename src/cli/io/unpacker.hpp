#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "src/cli/io/byte_stream.hpp"
#include "src/cli/io/gzip_check.hpp"

struct archive;

namespace tegula::cli {

/// Takes one kind of wrapping off a stream, through libarchive. A stream without it passes unchanged.
class Unpacker : public ByteStream {
 public:
  enum class Wrapping { compression, archive };

  /// `name` is for messages. The source must outlive this.
  Unpacker(ByteStream& source, Wrapping wrapping, std::string name);

  /// The bytes of the current member, or of the whole stream if that is no archive.
  std::string_view next() override;

  bool is_archive() const;
  /// The path of the current regular file in an archive, or nothing after the last.
  const std::optional<std::string>& member() const { return member_; }
  void next_member();

 private:
  std::string_view pull();
  [[noreturn]] void fail() const;

  ByteStream& source_;
  std::string name_;
  std::exception_ptr source_failure_;
  std::optional<GzipCheck> gzip_;
  std::optional<std::string> member_;
  std::int64_t offset_ = 0;
  bool ended_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace tegula::cli
