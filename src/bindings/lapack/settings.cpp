#include "src/bindings/lapack/settings.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string_view>

namespace tegula::lapack {
namespace {

constinit Settings instance;
constinit std::atomic<bool> is_read = false;

std::optional<Index> number(const char* variable, Index most, const char* expected) {
  if (!is_set(variable)) return {};
  const char* const value = std::getenv(variable);
  const std::string_view text = value;
  Index found = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), found);
  if (error == std::errc() && end == text.end() && found >= 0 && found <= most) return found;
  static_cast<void>(
      std::fprintf(stderr, "tegula: %s is ignored: it must be %s, not '%s'\n", variable, expected, value));
  return {};
}

bool is_on(const char* variable, bool by_default) {
  return number(variable, 1, "0 or 1").value_or(by_default) != 0;
}

/// The second file is that of Windows' subsystem for Linux.
bool may_have_gpu() {
  if (equals("TEGULA_GPUS", "0") || equals("TEGULA_BACKEND", "opencl") || equals("CUDA_VISIBLE_DEVICES", ""))
    return false;
  return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

void read_settings() {
  const int programs_error = errno;
  instance.threshold =
      number("TEGULA_THRESHOLD", std::numeric_limits<Index>::max(), "an order, such as 1000");
  instance.reports = is_on("TEGULA_REPORT", false);
  instance.serves_blas = is_on("TEGULA_BLAS", true);
  instance.is_deterministic = equals("TEGULA_DETERMINISTIC", "1");
  instance.had_tile_size = is_set("TEGULA_TILE");
  instance.may_have_gpu = may_have_gpu();
  instance.cores = static_cast<int>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
  errno = programs_error;
  is_read = true;
}

}  // namespace

bool equals(const char* variable, std::string_view text) {
  const char* const value = std::getenv(variable);
  return value != nullptr && value == text;
}

bool is_set(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

const Settings& settings() {
  // A child of fork would wait for ever for a plain static that another thread was making.
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!is_read) pthread_once(&once, read_settings);
  return instance;
}

}  // namespace tegula::lapack
