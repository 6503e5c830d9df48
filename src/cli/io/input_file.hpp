#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/cli/io/members.hpp"
#include "src/cli/io/stored_file.hpp"
#include "src/cli/io/unpacker.hpp"
#include "src/cli/support/error.hpp"
#include "tegula/types.hpp"

namespace tegula::cli {

/// The contents of a file, a pipe or an archive's member: unpacked, and as UTF-8 without a byte order mark if
/// they are text. Failures throw BadInput.
class InputFile {
 public:
  /// `argument` is FILE or ARCHIVE:MEMBER. For `companion`, see choose_member().
  explicit InputFile(const std::string& argument, std::string_view companion = {});

  /// With the member, for an archive.
  const std::string& name() const { return name_; }
  /// Whether this was taken from an archive that holds more, without being named.
  bool is_one_of_several() const { return members_.size() > 1 && !argument_.member; }
  /// The argument that names a companion of this matrix in its SuiteSparse archive, if there is one.
  std::optional<std::string> companion(std::string_view suffix) const;

  /// Up to `count` of the next bytes; fewer only at the end. A view is valid until the next call.
  std::string_view peek(std::size_t count);
  std::string_view take(std::size_t count);

  /// The next line without its LF, CRLF or CR, or nothing at the end. One of more than `longest` bytes is
  /// refused.
  std::optional<std::string_view> line(std::size_t longest = std::size_t{1} << 24);
  /// Of the line that was read last, counted from 1.
  Index line_number() const { return line_number_; }

  /// Goes back to the start.
  void rewind();
  /// Promises that rewind() will not be called again, so that a pipe's bytes need not be kept.
  void last_pass() { stored_.last_pass(); }

  /// The part that has been read, if the size is known. Any thread may ask.
  std::optional<double> fraction() const { return stored_.fraction(); }

 private:
  void open_archive();
  void list_members();
  void open_contents();
  bool refill();

  InputName argument_;
  std::string name_;
  std::vector<std::string> members_;
  std::size_t member_ = 0;

  // Each of these reads from the one before.
  StoredFile stored_;
  std::optional<Unpacker> decompressed_;
  std::optional<Unpacker> archive_;
  std::optional<Unpacker> decompressed_member_;
  std::unique_ptr<ByteStream> decoded_;
  ByteStream* contents_ = nullptr;  ///< the last of them that is in use

  std::string buffer_;
  std::size_t next_ = 0;
  Index line_number_ = 0;
};

}  // namespace tegula::cli
