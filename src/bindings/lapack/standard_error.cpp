#include "src/bindings/lapack/standard_error.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

namespace tegula::lapack {
namespace {

using Identity = std::pair<dev_t, ino_t>;

constinit std::optional<Identity> first;
constinit int spare = -1;

std::optional<Identity> identity_of(int descriptor) {
  struct stat file {};
  if (fstat(descriptor, &file) != 0) return {};
  return Identity(file.st_dev, file.st_ino);
}

bool leads_there(int descriptor) { return first && identity_of(descriptor) == first; }

/// The program may have closed it, and used its number again.
bool has_spare() { return leads_there(spare) && fcntl(spare, F_GETFD) == FD_CLOEXEC; }

}  // namespace

void note_standard_error(bool keeps_open) {
  const int programs_error = errno;
  first = identity_of(STDERR_FILENO);
  if (keeps_open) {
    // Far above the numbers that programs and shell scripts count on.
    spare = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC,
                  static_cast<int>(std::min(sysconf(_SC_OPEN_MAX), 1024L) * 7 / 8));
    // A daemon would keep its parent's pipe open.
    pthread_atfork(nullptr, nullptr, [] {
      if (spare >= 0 && has_spare()) close(spare);
      spare = -1;
    });
  }
  errno = programs_error;
}

void write_to_first_standard_error(std::string_view text) {
  const int descriptor = has_spare() ? spare : STDERR_FILENO;
  if (!leads_there(descriptor)) return;
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, text.data(), text.size()));
    if (written <= 0) return;
    text.remove_prefix(written);
  }
}

}  // namespace tegula::lapack
