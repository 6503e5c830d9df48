#include "src/cli/io/input_file.hpp"

#include <algorithm>
#include <utility>

#include "src/cli/io/text_fields.hpp"
#include "src/cli/io/utf16.hpp"
#include "src/cli/support/memory.hpp"
#include "src/cli/support/progress.hpp"

namespace tegula::cli {
namespace {

constexpr std::size_t most_members = 100000;
constexpr std::size_t longest_member_name = 1024;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

}  // namespace

InputFile::InputFile(const std::string& argument, std::string_view companion)
    : argument_(argument), name_(argument_.path), stored_(argument_.path) {
  open_archive();
  if (archive_->is_archive()) {
    list_members();
    member_ = choose_member(members_, argument_, companion);
    name_ += ":" + members_[member_];
    rewind();
  } else if (argument_.member) {
    throw BadInput("{} is no archive, so it has no member {}", name_, quote(*argument_.member));
  } else {
    open_contents();
  }
}

std::optional<std::string> InputFile::companion(std::string_view suffix) const {
  const auto found = find_companion(members_, suffix);
  if (!found || member_ != find_companion(members_, "")) return std::nullopt;
  return argument_.path + ":" + members_[*found];
}

void InputFile::open_archive() {
  decompressed_.emplace(stored_, Unpacker::Wrapping::compression, argument_.path);
  archive_.emplace(*decompressed_, Unpacker::Wrapping::archive, argument_.path);
}

void InputFile::list_members() {
  const Progress progress("Listing the archive", [this] { return fraction(); });
  for (; archive_->member(); archive_->next_member()) {
    if (members_.size() == most_members) {
      throw BadInput("{}: the archive holds more than {} files; unpack the one that you need", name_,
                     most_members);
    }
    members_.push_back(printable(*archive_->member()).substr(0, longest_member_name));
  }
  // The checksum of a compressed archive comes last.
  while (!decompressed_->next().empty()) {
  }
}

void InputFile::open_contents() {
  contents_ = &*archive_;
  if (archive_->is_archive()) {
    for (std::size_t i = 0; i < member_ && archive_->member(); ++i) archive_->next_member();
    contents_ = &decompressed_member_.emplace(*archive_, Unpacker::Wrapping::compression, name_);
  }
  if (const std::string_view start = peek(2); start == "\xff\xfe" || start == "\xfe\xff") {
    decoded_ = std::make_unique<Utf16Decoder>(*contents_, std::exchange(buffer_, {}), name_);
    contents_ = decoded_.get();
  }
  while (peek(byte_order_mark.size()) == byte_order_mark) take(byte_order_mark.size());
}

void InputFile::rewind() {
  decoded_.reset();
  decompressed_member_.reset();
  archive_.reset();
  buffer_.clear();
  next_ = 0;
  line_number_ = 0;
  stored_.rewind();
  open_archive();
  open_contents();
}

bool InputFile::refill() {
  buffer_.erase(0, std::exchange(next_, 0));
  const std::string_view bytes = contents_->next();
  buffer_ += bytes;
  return !bytes.empty();
}

std::string_view InputFile::peek(std::size_t count) {
  while (buffer_.size() - next_ < count && refill()) {
  }
  return std::string_view(buffer_).substr(next_, count);
}

std::string_view InputFile::take(std::size_t count) {
  const std::string_view bytes = peek(count);
  next_ += bytes.size();
  return bytes;
}

std::optional<std::string_view> InputFile::line(std::size_t longest) {
  std::size_t length = 0;
  do {
    const auto start = buffer_.begin() + static_cast<std::ptrdiff_t>(next_);
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    length = std::find_if(start + static_cast<std::ptrdiff_t>(length), buffer_.end(), ends_line) - start;
    if (length > longest) {
      throw BadInput("{}:{}: the line is longer than {}; is this a text file?", name_, line_number_ + 1,
                     format_bytes(static_cast<double>(longest)));
    }
  } while (next_ + length == buffer_.size() && refill());

  const std::string_view text = take(length + (peek(length + 2).substr(length) == "\r\n" ? 2 : 1));
  if (text.empty()) return std::nullopt;
  ++line_number_;
  return text.substr(0, length);
}

}  // namespace tegula::cli
