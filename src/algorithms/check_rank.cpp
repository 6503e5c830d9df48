// The rank test. Without pivoting, R's diagonal need not show a small singular value, so one step of inverse
// iteration looks for it: y = R⁻¹ (any vector) leans to its right vector, and ‖y‖ / ‖R⁻ᴴ y‖ bounds it above.
#include "src/algorithms/qr.hpp"

namespace tegula::algorithms {

template <Scalar T>
void check_rank(Graph& graph, double tolerance, Block<T> r, Block<Index> info) {
  check_diagonal(graph, r, info);
  if (tolerance == 0 || r.cols() == 0) return;
  const Block<T> y = workspace<T>(graph, r.cols(), 1);
  const Block<double> lengths = workspace<double>(graph, 2, 1);
  task::fill(graph, {}, 0.0, 0.0, lengths);
  task::make_probe(graph, y);
  trsm(graph, Uplo::upper, Diag::non_unit, 1, r, y);
  const Block<double> moduli = column_sizes(graph, Measure::max, {}, transposed(y));
  measure_columns(graph, Measure::euclidean, {}, y, lengths({0, 1}));
  trsm(graph, Uplo::lower, Diag::non_unit, 1, adjoint(r), y);
  measure_columns(graph, Measure::euclidean, {}, y, lengths({1, 2}));
  task::report_dependence(graph, tolerance, lengths, moduli, info);
}

TEGULA_INSTANTIATE(check_rank)

}  // namespace tegula::algorithms
