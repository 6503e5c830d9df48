#include "src/runtime/trace/trace_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "src/runtime/base/rank.hpp"
#include "src/runtime/base/text.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail() { throw std::system_error(errno != 0 ? errno : EIO, std::generic_category()); }

TraceFile::Identity identity_of(const fs::path& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return {};
  return {{status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

/// Makes an empty file, unless the name is taken. Of processes that try at once, one succeeds.
bool claim(const fs::path& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0 && errno != EEXIST) fail();
  return file >= 0 && close(file) == 0;
}

/// Process numbers repeat on other hosts and in other containers.
fs::path claim_beside(const fs::path& path, const char* suffix = "") {
  const std::optional<Rank> rank = launched_rank();
  const std::string process = rank ? text("rank", rank->in_job, ".", getpid()) : text(getpid());
  for (int attempt = 1;; ++attempt) {
    const std::string number = attempt == 1 ? process : text(process, "-", attempt);
    fs::path other = path;
    other.replace_extension(text(number, path.extension().string(), suffix));
    if (claim(other)) return other;
  }
}

}  // namespace

TraceFile::TraceFile(fs::path path) : path_(std::move(path)), replaceable_(identity_of(path_)) {}

/// Several processes may have found the same file. The one that claims a token named after it looks again,
/// and replaces it in one step. A lock would do too, but many clusters' file systems have none.
bool TraceFile::replace_with(const fs::path& finished) {
  if (!replaceable_ || identity_of(path_) != replaceable_) return false;
  const auto [inode, size, seconds, nanoseconds] = *replaceable_;
  const fs::path token = text(path_.string(), ".", inode, "-", nanoseconds, ".replacing");
  if (!claim(token)) return false;
  const bool is_unchanged = identity_of(path_) == replaceable_;
  std::error_code error;
  if (is_unchanged) fs::rename(finished, path_, error);
  unlink(token.c_str());
  if (error) throw std::system_error(error);
  return is_unchanged;
}

void TraceFile::write(const std::function<void(std::ostream&)>& fill) {
  fs::path partial;
  try {
    partial = claim_beside(path_, ".partial");
    errno = 0;
    std::ofstream out(partial);
    fill(out);
    out.close();
    if (!out) fail();
    const Identity written = identity_of(partial);
    if (!replace_with(partial)) {
      const fs::path target = claim(path_) ? path_ : claim_beside(path_);
      fs::rename(partial, target);
      path_ = target;
    }
    replaceable_ = written;
  } catch (const std::system_error& error) {
    unlink(partial.c_str());
    throw Error(text("cannot write the trace '", path_.string(), "': ", error.code().message()));
  }
}

}  // namespace tegula::runtime
