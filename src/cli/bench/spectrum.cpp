#include "src/cli/bench/spectrum.hpp"

#include <algorithm>
#include <cmath>

#include "src/cli/support/parallel.hpp"

namespace tegula::cli {
namespace {

/// The negative pivots of T − x I. A zero pivot makes the next one infinite, which is its limit.
Index count_below(const std::vector<double>& d, const std::vector<double>& e, double x) {
  Index count = 0;
  double pivot = 1;
  for (std::size_t i = 0; i < d.size(); ++i) {
    pivot = d[i] - x - (i == 0 || e[i - 1] == 0 ? 0 : e[i - 1] * (e[i - 1] / pivot));
    if (std::signbit(pivot)) ++count;
  }
  return count;
}

double largest_modulus(const std::vector<double>& v) {
  double largest = 0;
  for (const double x : v) largest = std::max(largest, std::abs(x));
  return largest;
}

}  // namespace

double eigenvalue_scale(Index n) { return 2 * static_cast<double>(n); }

double singular_value_scale(Index m, Index n) {
  return static_cast<double>(std::max(m, n)) + std::sqrt(static_cast<double>(m) * static_cast<double>(n));
}

std::vector<double> sample_eigenvalues(const std::vector<double>& d, const std::vector<double>& e) {
  constexpr int halvings = 56;
  const Index n = std::ssize(d);
  const Index samples = std::min<Index>(n, 128);
  const double radius = largest_modulus(d) + 2 * largest_modulus(e);
  std::vector<double> values(samples);
  parallel_for(samples, halvings * n, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const Index index = k * (n - 1) / std::max<Index>(1, samples - 1);
      for (int step = 1; step <= halvings; ++step) {
        values[k] += std::ldexp(count_below(d, e, values[k]) > index ? -radius : radius, -step);
      }
    }
  });
  return values;
}

}  // namespace tegula::cli
