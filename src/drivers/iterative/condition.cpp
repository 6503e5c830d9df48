#include "src/drivers/iterative/condition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tegula::drivers {
namespace {

template <Scalar T>
double sum_of_moduli(const std::vector<T>& x) {
  double sum = 0;
  for (const T& entry : x) sum += std::abs(entry);
  return sum;
}

/// A lower bound on the 1-norm of the operator that `apply(op, x)` applies, or infinity if that overflows.
template <Scalar T, class Apply>
double estimate_norm(Index n, Apply apply) {
  using R = Real<T>;
  constexpr int max_climbs = 5;
  const double overflow = std::numeric_limits<double>::infinity();
  double estimate = 0;
  std::vector<T> x(n, T{1} / static_cast<R>(n));
  Index best = -1;
  for (int climb = 0; climb < max_climbs; ++climb) {
    apply(Op::none, x);
    const double found = sum_of_moduli(x);
    if (!std::isfinite(found)) return overflow;
    if (climb > 1 && found <= estimate) break;
    estimate = std::max(estimate, found);

    for (T& entry : x) entry = entry == T{0} ? T{1} : entry / std::abs(entry);
    apply(Op::adjoint, x);
    if (!std::isfinite(sum_of_moduli(x))) return overflow;
    const auto steepest =
        std::max_element(x.begin(), x.end(), [](T a, T b) { return std::abs(a) < std::abs(b); });
    if (best >= 0 && std::abs(x[best]) == std::abs(*steepest)) break;
    best = steepest - x.begin();
    std::fill(x.begin(), x.end(), T{0});
    x[best] = 1;
  }

  // Alternating signs of growing size catch the matrices that mislead the climb.
  for (Index i = 0; i < n; ++i) {
    x[i] =
        (i % 2 == 0 ? R{1} : R{-1}) * (1 + static_cast<R>(i) / static_cast<R>(std::max<Index>(n - 1, 1))) / 2;
  }
  const double size = sum_of_moduli(x);
  apply(Op::none, x);
  const double found = sum_of_moduli(x) / size;
  if (!std::isfinite(found)) return overflow;
  return std::max(estimate, found);
}

}  // namespace

template <Scalar T>
Real<T> reciprocal_condition(Call& call, Block<T> factors, Real<T> a_norm, const Solve<T>& solve) {
  if (!(a_norm >= 0)) call.refuse("a_norm", "is ", a_norm, ", which no norm is");
  const Index n = factors.rows();
  Graph& graph = call.begin(schedule_tiles(call.facts(), {factors}, runtime::Graphs::several));
  double condition = 1;
  if (n > 0) {
    // Neither x nor A⁻¹ x leaves the range merely because A is large or small, if they share its scale.
    const Real<T> scale = std::sqrt(a_norm);
    const auto apply_inverse = [&](Op op, std::vector<T>& x) {
      const auto vector = algorithms::host_array<T>({n, 1}, call.work_tiling<T>({n, 1})).in(graph);
      const std::span<T> values = vector.entries();
      std::transform(x.begin(), x.end(), values.begin(), [&](T entry) { return scale * entry; });
      solve(graph, op, vector.block);
      call.run(graph.split_off());
      std::copy(values.begin(), values.end(), x.begin());
    };
    condition = a_norm == 0 ? 0 : scale * estimate_norm<T>(n, apply_inverse);
  }
  call.end();
  return condition > 0 ? static_cast<Real<T>>(1 / condition) : 0;
}

TEGULA_INSTANTIATE(reciprocal_condition)

}  // namespace tegula::drivers
