// The norms. Tasks measure each column, or for the infinity norm each row, and the host combines these.
#include <algorithm>
#include <cmath>

#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void measure_for_norm(Graph& graph, Norm kind, Mask mask, Block<T> a, Block<double> totals) {
  const Measure for_sums = kind == Norm::frobenius ? Measure::euclidean : Measure::sum;
  const Measure measure = kind == Norm::max ? Measure::max : for_sums;
  const Orientation turn{.transposed = kind == Norm::infinity};
  measure_columns(graph, measure, mask.turned(turn), a.turned(turn), totals);
  if (!mask.real_diagonal) return;
  const Mask mirror{.part = Part::upper, .strict = true};
  measure_columns(graph, measure, mirror.turned(turn), adjoint(a).turned(turn), totals);
}

double norm_from_totals(Norm kind, std::span<const double> totals) {
  if (std::ranges::any_of(totals, [](double total) { return std::isnan(total); })) return NAN;
  const double largest = totals.empty() ? 0 : std::ranges::max(totals);
  if (kind != Norm::frobenius || largest == 0 || std::isinf(largest)) return largest;
  double squares = 0;
  for (const double total : totals) squares += (total / largest) * (total / largest);
  return largest * std::sqrt(squares);
}

TEGULA_INSTANTIATE(measure_for_norm)

}  // namespace tegula::algorithms
