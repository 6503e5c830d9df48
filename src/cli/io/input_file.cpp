#include "src/cli/io/input_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <system_error>
#include <utility>

#include "src/cli/support/error.hpp"

namespace tegula::cli {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 16;
constexpr std::size_t longest_line = std::size_t{1} << 24;

}  // namespace

InputFile::InputFile(std::string name)
    : name_(std::move(name)), file_(std::fopen(name_.c_str(), "rbe"), std::fclose) {
  if (!file_) throw BadInput("cannot read {}: {}", name_, std::generic_category().message(errno));
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

bool InputFile::refill() {
  buffer_.erase(0, std::exchange(next_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + chunk_bytes);
  const std::size_t count = std::fread(&buffer_[kept], 1, chunk_bytes, file_.get());
  if (std::ferror(file_.get()) != 0) {
    throw BadInput("cannot read {}: {}", name_, std::generic_category().message(errno));
  }
  buffer_.resize(kept + count);
  bytes_read_ += count;
  return count > 0;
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

std::optional<std::string_view> InputFile::line() {
  std::size_t length = 0;
  do {
    const auto start = buffer_.begin() + static_cast<std::ptrdiff_t>(next_);
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    length = std::find_if(start + static_cast<std::ptrdiff_t>(length), buffer_.end(), ends_line) - start;
    if (length > longest_line) {
      throw BadInput("{}:{}: the line is longer than 16 MiB; is this a text file?", name_, line_number_ + 1);
    }
  } while (next_ + length == buffer_.size() && refill());

  const std::string_view text = take(length + (peek(length + 2).substr(length) == "\r\n" ? 2 : 1));
  if (text.empty()) return std::nullopt;
  ++line_number_;
  return text.substr(0, length);
}

std::optional<double> InputFile::fraction() const {
  if (size_ == 0) return std::nullopt;
  return static_cast<double>(bytes_read_) / static_cast<double>(size_);
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 48;
  std::string quoted = "'";
  for (const unsigned char c : text.substr(0, longest)) {
    quoted += std::isprint(c) != 0 ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return quoted + (text.size() > longest ? "...'" : "'");
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

}  // namespace tegula::cli
