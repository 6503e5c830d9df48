#include "src/drivers/iterative/mixed_solver.hpp"

#include <algorithm>
#include <cmath>

#include "src/drivers/iterative/refinement.hpp"

namespace tegula::drivers {
namespace {

using algorithms::host_array;
using algorithms::Owned;

/// Gives the refinement its two operators. Each use of one is a small graph, with the vectors on the host.
template <DoubleScalar T>
class MixedSolver {
  using S = Single<T>;

 public:
  MixedSolver(Call& call, const runtime::MixedSchedule& schedule, const algorithms::MixedProblem<T>& problem)
      : call_(call), schedule_(schedule), problem_(problem) {}

  Refined<T> run(Graph& last) {
    RefinedSystem<T> system{[this](const Vectors<T>& x) { return multiply(x); },
                            [this](const Vectors<T>& r) { return solve(r); },
                            {},
                            {}};
    if (!measure(system) || !factor()) return {};
    Refined<T> refined = refine(system);
    if (refined.method != MixedMethod::double_precision)
      algorithms::copy(last, {}, on_host(last, refined.x).block, problem_.x);
    return refined;
  }

 private:
  Graph graph_with(const Graph::Rules& rules) const { return {call_.facts().routine, rules}; }

  /// Zeros. Only several workers gain from cutting them into tiles.
  template <class Entry>
  Owned<Entry> on_host(Graph& graph, Index cols) const {
    const Index height = call_.facts().gpus() == 1 ? n_ : width_;
    return host_array<Entry>({n_, cols}, runtime::block_rows(height)).in(graph);
  }

  template <class Entry>
  Owned<Entry> on_host(Graph& graph, const Vectors<Entry>& all) const {
    Owned<Entry> array = on_host<Entry>(graph, std::ssize(all));
    auto place = array.entries().begin();
    for (const std::vector<Entry>& v : all) place = std::copy(v.begin(), v.end(), place);
    return array;
  }

  template <class Entry>
  Vectors<T> columns_of(const Owned<Entry>& array) const {
    const std::span<const Entry> values = array.entries();
    Vectors<T> all;
    for (auto first = values.begin(); first != values.end(); first += n_) all.emplace_back(first, first + n_);
    return all;
  }

  /// Fetches B and the row sums. False if one is 0 or not finite.
  bool measure(RefinedSystem<T>& system) {
    Graph graph = graph_with(schedule_.factoring);
    const Owned<T> b = on_host<T>(graph, problem_.b.cols());
    const Owned<double> sums = on_host<double>(graph, 1);
    problem_.measure(graph, b.block, sums.block);
    call_.run(std::move(graph));
    system.b = columns_of(b);
    const std::span<const double> found = sums.entries();
    system.row_sums.assign(found.begin(), found.end());
    if (!std::ranges::all_of(found, [](double sum) { return std::isnormal(sum); })) return false;
    exponent_ = std::ilogb(largest(system.row_sums));
    return true;
  }

  /// False if that fails.
  bool factor() {
    Graph graph = graph_with(schedule_.factoring);
    const Owned<int> exponent = host_array<int>({1, 1}).in(graph);
    const Owned<Index> info = host_array<Index>({1, 1}).in(graph);
    exponent.entries().front() = exponent_;
    factors_.factor(graph, exponent.block, call_.facts().has_cuda(), info.block);
    call_.run(std::move(graph));
    return info.entries().front() == 0;
  }

  Vectors<T> multiply(const Vectors<T>& x) const {
    Graph graph = graph_with(schedule_.iterating);
    const Owned<T> product = on_host<T>(graph, std::ssize(x));
    problem_.multiply(graph, on_host(graph, x).block, product.block);
    call_.run(std::move(graph));
    return columns_of(product);
  }

  /// Each vector passes through single precision with its largest entry scaled to 1.
  Vectors<T> solve(const Vectors<T>& r) const {
    std::vector<double> sizes;
    Vectors<S> rounded;
    for (const std::vector<T>& v : r) {
      const double size = sizes.emplace_back(largest(v));
      std::transform(v.begin(), v.end(), rounded.emplace_back(n_).begin(),
                     [&](T entry) { return static_cast<S>(entry / size); });
    }
    Graph graph = graph_with(schedule_.iterating);
    const Owned<S> solutions = on_host(graph, rounded);
    factors_.solve(graph, solutions.block);
    call_.run(std::move(graph));
    Vectors<T> z = columns_of(solutions);
    for (std::size_t j = 0; j < z.size(); ++j) {
      const double size = std::ldexp(sizes[j], -exponent_);
      for (T& entry : z[j]) entry *= size;
    }
    return z;
  }

  Call& call_;
  const runtime::MixedSchedule& schedule_;
  const algorithms::MixedProblem<T>& problem_;
  const Index n_ = problem_.a.rows();
  const Index width_ = schedule_.width.value_or(problem_.a.step());
  algorithms::SingleFactors<T> factors_{problem_, width_, schedule_.inverts_blocks};
  int exponent_ = 0;
};

}  // namespace

template <DoubleScalar T>
MixedStatus solve_in_single(Call& call, const runtime::MixedSchedule& schedule,
                            const algorithms::MixedProblem<T>& problem, Graph& last) {
  const Refined<T> refined = MixedSolver<T>(call, schedule, problem).run(last);
  return {{}, refined.method, refined.iterations};
}

template decltype(solve_in_single<double>) solve_in_single<double>;
template decltype(solve_in_single<std::complex<double>>) solve_in_single<std::complex<double>>;

}  // namespace tegula::drivers
