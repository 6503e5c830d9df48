// The vectors stay with the workers. The host sees only their surveys, from which it decides whether to go
// on.
#include "src/drivers/iterative/condition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "codelets/estimate.hpp"

namespace tegula::drivers {
namespace {

using task::Survey;

constexpr Index max_climbs = 5;

/// A lower bound on `scale` ‖A⁻¹‖₁, or infinity if that overflows.
template <Scalar T>
double estimate_norm(Call& call, Graph& graph, Index n, double scale, const Solve<T>& solve) {
  // The first product is that with the alternating vector, which catches the matrices that mislead the climb.
  const auto products = algorithms::host_array<Survey>({1 + max_climbs, 1});
  const auto gradients = algorithms::host_array<Survey>({max_climbs, 1});

  // Climb k finds y = A⁻¹ x, and the gradient of ‖y‖₁, A⁻ᴴ sign(y). Its largest entry gives the next x.
  const auto add_climb = [&](Index k) {
    const runtime::Extent size{n, k == 0 ? 2 : 1};
    const Block<T> all = algorithms::make_array<T>(size, call.work_tiling<T>(size)).in(graph).block;
    const Block<T> x = all({0, n}, {size.cols - 1, size.cols});
    if (graph.rules().joins_tasks) graph.begin_stage("estimate");
    k == 0 ? task::make_first_vectors(graph, scale, all)
           : task::make_unit_vector(graph, scale, gradients.block({k - 1, k}), x);
    solve(graph, Op::none, all);
    task::survey_columns(graph, all, products.block({k == 0 ? 0 : k + 1, k + 2}));
    task::take_signs(graph, scale, x);
    solve(graph, Op::adjoint, x);
    task::survey_columns(graph, x, gradients.block({k, k + 1}));
  };

  const std::span<const Survey> product = products.entries();
  const std::span<const Survey> gradient = gradients.entries();
  const auto is_finite = [](const Survey& survey) { return std::isfinite(survey.norm); };
  add_climb(0);  // another always follows it, so the host need not wait between them
  for (Index k = 1; k < max_climbs; ++k) {
    add_climb(k);
    products.in(graph);
    gradients.in(graph);
    call.run(graph.split_off());
    if (!std::ranges::all_of(product, is_finite) || !std::ranges::all_of(gradient, is_finite))
      return std::numeric_limits<double>::infinity();
    const bool has_stalled = k > 1 && product[k + 1].norm <= product[k].norm;
    if (has_stalled || gradient[k].row == gradient[k - 1].row) break;
  }
  return std::ranges::max(product, {}, &Survey::norm).norm;
}

}  // namespace

template <Scalar T>
Real<T> reciprocal_condition(Call& call, Block<T> factors, Real<T> a_norm, const Solve<T>& solve) {
  if (!(a_norm >= 0)) call.refuse("a_norm", "is ", a_norm, ", which no norm is");
  const Index n = factors.rows();
  call.must_wait();
  Graph& graph = call.begin(schedule_estimate(call.facts(), factors));
  double condition = 1;
  if (n > 0) {
    // Neither x nor A⁻¹ x leaves the range merely because A is large or small, if they share its scale.
    const Real<T> scale = std::sqrt(a_norm);
    condition = a_norm == 0 ? 0 : scale * estimate_norm<T>(call, graph, n, scale, solve);
  }
  call.end();
  return condition > 0 ? static_cast<Real<T>>(1 / condition) : 0;
}

TEGULA_INSTANTIATE(reciprocal_condition)

}  // namespace tegula::drivers
