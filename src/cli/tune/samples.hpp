// Repeated timings, and whether one set of them beats another.
#pragma once

#include <algorithm>
#include <vector>

namespace tegula::cli {

using Samples = std::vector<double>;

/// A change must bring the time below this part of what it was.
inline constexpr double worthwhile = 0.98;

inline double fastest(const Samples& samples) { return *std::ranges::min_element(samples); }

inline double median(Samples samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

inline constexpr int fewest_samples = 4;

/// Whether the gain is worthwhile, and the two sets do not overlap but for a few outliers. They have the same
/// size, of at least fewest_samples. Independent noise passes this less than once in 50 times.
inline bool beats(Samples change, Samples base) {
  std::ranges::sort(change);
  std::ranges::sort(base);
  const std::size_t outliers = (base.size() - 3) / 4;
  return median(change) < worthwhile * median(base) && change[change.size() - 1 - outliers] < base[outliers];
}

}  // namespace tegula::cli
