#include "src/bindings/lapack/settings.hpp"

#include <pthread.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string_view>

namespace tegula::lapack {
namespace {

constinit Settings instance;

std::optional<Index> number(const char* variable, Index most, const char* expected) {
  const char* const value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return {};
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

void read_settings() {
  instance.threshold =
      number("TEGULA_THRESHOLD", std::numeric_limits<Index>::max(), "an order, such as 1000");
  instance.reports = is_on("TEGULA_REPORT", false);
}

}  // namespace

const Settings& settings() {
  // A child of fork would wait for ever for a plain static that another thread was making.
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
  return instance;
}

}  // namespace tegula::lapack
