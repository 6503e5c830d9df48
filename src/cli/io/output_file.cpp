#include "src/cli/io/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "src/cli/support/error.hpp"
#include "src/cli/support/signals.hpp"

namespace tegula::cli {
namespace {

namespace fs = std::filesystem;

/// Unlike fs::canonical, this follows a link whose target does not exist yet.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

int standard_stream_of(const struct stat& file) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream {};
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino) {
      return descriptor;
    }
  }
  return -1;
}

}  // namespace

OutputFile::OutputFile(std::string name) : name_(std::move(name)) {
  if (name_.empty()) throw BadInput("the name of the output file is empty");
  struct stat status {};
  if (stat(name_.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) throw BadInput("cannot write {}: it is a directory", name_);
    descriptor_ = standard_stream_of(status);
    if (descriptor_ >= 0) return;
    check(access(name_.c_str(), W_OK) == 0);
    if (!S_ISREG(status.st_mode)) return;
  } else {
    check(errno == ENOENT);  // A loop of links ends here.
  }
  target_ = follow_links(name_);
  // The file is made again after the work, so that an interrupted run leaves no litter.
  open();
  discard();
}

OutputFile::~OutputFile() { discard(); }

bool OutputFile::collides_with(const OutputFile& other) const {
  if (target_.empty() || other.target_.empty()) return descriptor_ >= 0 && descriptor_ == other.descriptor_;
  return fs::weakly_canonical(fs::absolute(target_)) == fs::weakly_canonical(fs::absolute(other.target_));
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) throw BadInput("cannot write {}: {}", name_, std::generic_category().message(errno));
}

void OutputFile::open() {
  if (target_.empty()) {
    // Opening /dev/stdout anew would truncate a file that the shell appends to.
    file_.reset(descriptor_ >= 0 ? fdopen(dup(descriptor_), "wb") : std::fopen(name_.c_str(), "wbe"));
    return check(file_ != nullptr);
  }
  const fs::path path =
      target_.parent_path() / fmt::format(".tegula-{}-{:08x}", getpid(), std::random_device()());
  const SignalsHeld held;
  file_.reset(std::fopen(path.c_str(), "wbxe"));
  check(file_ != nullptr);
  temporary_ = path;
  remove_on_signal(temporary_);
  struct stat old {};
  if (stat(target_.c_str(), &old) == 0) {
    // Either may be refused: not every user may give a file away, and not every file system has modes.
    [[maybe_unused]] const int owned = fchown(fileno(file_.get()), old.st_uid, old.st_gid);
    fchmod(fileno(file_.get()), old.st_mode & 0777);
  }
}

void OutputFile::discard() {
  file_.reset();
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  keep_on_signal(std::exchange(temporary_, {}));
}

void OutputFile::write(std::string_view bytes) {
  if (!file_) open();
  check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void OutputFile::finish() {
  if (std::exchange(finished_, true)) return;
  if (!file_) open();
  check(std::fflush(file_.get()) == 0);
  // A network file system may report a full disk only now.
  if (!target_.empty()) check(fsync(fileno(file_.get())) == 0);
  check(std::fclose(file_.release()) == 0);
}

void OutputFile::commit() {
  finish();
  if (target_.empty()) return;
  check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
  keep_on_signal(std::exchange(temporary_, {}));
}

}  // namespace tegula::cli
