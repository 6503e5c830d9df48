// Least squares by QR. With A D⁻¹ = Q R, where the powers of two in D bring each column's length to about 1,
// the least residual has X = D⁻¹ R⁻¹ Qᴴ B, and the least norm X = Q R⁻ᴴ D⁻¹ B. So the units of A's columns
// neither sway the rank test nor cause an overflow on the way.
#include "src/algorithms/qr.hpp"

namespace tegula::algorithms {
namespace {

/// A block of reflectors errs by ε ‖B‖ in each entry of Qᴴ B, and a single one only by ε times what is left
/// of B. That is worth a digit in a close fit, and on cores it costs a small one nothing.
template <Scalar T>
Index reflectors_at_once(const Graph& graph, Block<T> a, Index columns) {
  const bool on_gpus = graph.rules().has_gpus;
  const bool is_small = a.cols() <= tuning::small_fit_unknowns && columns <= tuning::small_fit_columns;
  return is_small && !on_gpus ? 1 : runtime::reflector_block(a.step(), columns, on_gpus);
}

}  // namespace

template <Scalar T>
void gels(Graph& graph, Least least, const RankTest& test, Index width, Block<T> a, Block<T> b,
          Block<Index> info) {
  const Range top = a.all_cols();
  const Range bottom{top.end, a.rows()};
  const Block<T> r = a(top, top);
  const Block<T> given = least == Least::norm ? b(top) : b;
  const Block<T> x = workspace<T>(graph, b.rows(), b.cols(), width);
  const Index block = reflectors_at_once(graph, a, b.cols());
  const Block<T> tau = workspace_by_rows<T>(graph, a.cols(), 1, a.step());
  const Block<int> unused = workspace<int>(graph, 1, 1);

  const Block<double> d = column_sizes(graph, Measure::euclidean, {}, a, a.step());
  const Block<double> sizes_of_b = column_sizes(graph, Measure::max, {}, given);
  task::find_exponent(graph, d, unused, info);
  task::find_exponent(graph, sizes_of_b, unused, info);
  equilibrate(graph, {}, a, {d, -1});
  geqrf_and_check_rank(graph, test, a, tau, info);

  copy(graph, {}, given, x(given.all_rows()));
  if (least == Least::residual) {
    equilibrate(graph, {}, x, {sizes_of_b, -1});
    apply_reflectors(graph, block, Uplo::lower, true, a, tau, x);
    trsm(graph, Uplo::upper, Diag::non_unit, 1, r, x(top));
    equilibrate(graph, {}, x(top), {sizes_of_b, 1}, Powers{d, -1});
    equilibrate(graph, {}, x(bottom), {sizes_of_b, 1});
  } else {
    equilibrate(graph, {}, transposed(x(top)), {d, -1});
    trsm(graph, Uplo::lower, Diag::non_unit, 1, adjoint(r), x(top));
    fill(graph, {}, 0, 0, x(bottom));
    apply_reflectors(graph, block, Uplo::lower, false, a, tau, x);
  }
  find_exponent(graph, {}, x, unused, info);
  equilibrate(graph, {Part::upper}, r, {d, 1});
  copy_unless_set(graph, info, x, b);
}

TEGULA_INSTANTIATE(gels)

}  // namespace tegula::algorithms
