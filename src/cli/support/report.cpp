#include "src/cli/support/report.hpp"

#include <fmt/core.h>

#include <limits>

namespace tegula::cli {

void print_error(std::FILE* stream, const char* label, const std::optional<RelativeError>& error) {
  if (error) fmt::print(stream, "{:<20}{:.2e}, scaled {:.2g}\n", label, error->plain, error->scaled);
}

void print_values(std::FILE* stream, const char* name, const std::vector<double>& values) {
  constexpr std::size_t at_each_end = 10;
  const std::size_t count = values.size();
  if (count == 0) return;
  if (count <= 2 * at_each_end) {
    fmt::print(stream, "\n{} (-o FILE saves every digit)\n", name);
  } else {
    fmt::print(stream, "\n{}, the first and last {} of {} (-o FILE saves all of it)\n", name, at_each_end,
               count);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (i < at_each_end || i + at_each_end >= count) {
      fmt::print(stream, "{:>18.10g}\n", values[i]);
    } else if (i == at_each_end) {
      fmt::print(stream, "{:>18}\n", "...");
    }
  }
}

std::string with_info(const Status& status) {
  return fmt::format("{} (info = {})", status.message(), status.info());
}

void warn_if_singular(const char* matrix, std::optional<double> rcond, const char* results) {
  if (!rcond || *rcond >= std::numeric_limits<double>::epsilon()) return;
  fmt::print(stderr,
             "tegula: warning: {} is singular to working precision (rcond = {:.2e}); "
             "{} may have no correct digit\n",
             matrix, *rcond, results);
}

}  // namespace tegula::cli
