// Timing a call of the library, while its progress is shown.
#pragma once

#include <optional>

#include "src/cli/support/progress.hpp"
#include "src/cli/support/stopwatch.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {

/// Adds the call's time to `seconds`. Its progress is measured against `real_flops` or, where they cannot be
/// known, against the work submitted so far.
template <Scalar T, class Call>
auto watch(const char* label, std::optional<double> real_flops, double& seconds, const Call& call) {
  reset_statistics();
  const Progress progress(label, [real_flops] {
    const Statistics now = statistics();
    const double total = real_flops ? *real_flops * (is_complex<T> ? 4 : 1) : now.submitted_flops;
    return total > 0 ? std::optional(now.finished_flops / total) : std::nullopt;
  });
  const Stopwatch clock;
  const auto status = call();
  seconds += clock.seconds();
  return status;
}

}  // namespace tegula::cli
