#include "src/cli/io/stored_file.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "src/cli/support/error.hpp"
#include "src/cli/support/memory.hpp"

namespace tegula::cli {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 18;
constexpr std::size_t chunks_between_checks = 256;

}  // namespace

StoredFile::StoredFile(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rbe"), std::fclose) {
  check(file_ != nullptr);
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

void StoredFile::check(bool succeeded) const {
  if (!succeeded) throw BadInput("cannot read {}: {}", path_, std::generic_category().message(errno));
}

std::string_view StoredFile::next() {
  if (next_kept_ < kept_.size()) {
    std::string& kept = kept_[next_kept_++];
    chunk_ = keeps_ ? kept : std::exchange(kept, {});
    return chunk_;
  }
  chunk_.resize(chunk_bytes);
  chunk_.resize(std::fread(chunk_.data(), 1, chunk_bytes, file_.get()));
  check(std::ferror(file_.get()) == 0);
  position_ += chunk_.size();
  if (keeps_ && !size_ && !chunk_.empty()) {
    kept_.push_back(chunk_);
    if (++next_kept_ % chunks_between_checks == 0 && static_cast<double>(position_) > available_bytes()) {
      throw BadInput(
          "{}: a table or an archive from a pipe is held in memory, and this one is too large "
          "for that; save it as a file",
          path_);
    }
  }
  return chunk_;
}

void StoredFile::rewind() {
  next_kept_ = 0;
  if (!size_) return;
  check(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  position_ = 0;
}

std::optional<double> StoredFile::fraction() const {
  if (size_.value_or(0) == 0) return std::nullopt;
  return static_cast<double>(position_) / static_cast<double>(*size_);
}

}  // namespace tegula::cli
