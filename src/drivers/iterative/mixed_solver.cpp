#include "src/drivers/iterative/mixed_solver.hpp"

#include <algorithm>
#include <cmath>

#include "src/drivers/iterative/single_factors.hpp"

namespace tegula::drivers {
namespace {

using Keep = runtime::Storage::Keep;

/// With more, the iterations would cost more than the factorization saves.
constexpr Index max_right_hand_sides = 32;

template <DoubleScalar T>
class MixedSolver {
  using S = Single<T>;

 public:
  MixedSolver(Call& call, const MixedProblem<T>& problem)
      : call_(call), problem_(problem), factors_(call, problem) {}

  Refined<T> run() {
    RefinedSystem<T> system{[this](const Vectors<T>& x) { return multiply(x); },
                            [this](const Vectors<T>& r) { return solve(r); },
                            {},
                            {}};
    if (!measure(system)) return {};
    call_.graph().begin_stage("factor");
    if (!factors_.factor(exponent_)) return {};
    call_.graph().rules().joins_tasks = factors_.is_resident();
    Refined<T> refined = refine(system);
    if (refined.method != MixedMethod::double_precision)
      algorithms::copy(call_.graph(), {}, Block<T>(*on_host(refined.x)), problem_.x);
    return refined;
  }

 private:
  bool is_hermitian() const { return !problem_.pivots; }

  /// Zeros, for the graph that is being built. Only several workers gain from cutting them into tiles.
  template <class Entry>
  std::shared_ptr<runtime::Storage> on_host(Index cols) const {
    const Index height = call_.gpus() == 1 ? n_ : factors_.step();
    return call_.graph().temporary({n_, cols}, sizeof(Entry), matrix::block_rows(height), Keep::result);
  }

  template <class Entry>
  std::shared_ptr<runtime::Storage> on_host(const Vectors<Entry>& all) const {
    auto storage = on_host<Entry>(std::ssize(all));
    auto place = entries<Entry>(*storage).begin();
    for (const std::vector<Entry>& v : all) place = std::copy(v.begin(), v.end(), place);
    return storage;
  }

  template <class Entry>
  Vectors<T> columns_of(const runtime::Storage& storage) const {
    const std::span<const Entry> values = entries<Entry>(storage);
    Vectors<T> all;
    for (auto first = values.begin(); first != values.end(); first += n_) all.emplace_back(first, first + n_);
    return all;
  }

  /// Fetches B and the row sums. False if one is 0 or not finite.
  bool measure(RefinedSystem<T>& system) {
    Graph& graph = call_.graph();
    const auto b = on_host<T>(problem_.b.cols());
    const auto sums = on_host<double>(1);
    algorithms::copy(graph, {}, problem_.b, Block<T>(*b));
    algorithms::measure_columns(graph, Measure::sum, problem_.stored().turned({.transposed = true}),
                                transposed(problem_.a), Block<double>(*sums));
    if (is_hermitian()) {
      algorithms::measure_columns(graph, Measure::sum, {.part = Part::lower, .strict = true}, problem_.a,
                                  Block<double>(*sums));
    }
    call_.submit()->get();
    system.b = columns_of<T>(*b);
    const std::span<const double> found = entries<double>(*sums);
    system.row_sums.assign(found.begin(), found.end());
    if (!std::all_of(found.begin(), found.end(), [](double sum) { return std::isnormal(sum); })) return false;
    exponent_ = std::ilogb(largest(system.row_sums));
    return true;
  }

  Vectors<T> multiply(const Vectors<T>& x) const {
    call_.graph().begin_stage("multiply");
    const auto product = on_host<T>(std::ssize(x));
    const auto times = is_hermitian() ? algorithms::hemm<T> : algorithms::gemm<T>;
    times(call_.graph(), 1, problem_.a, Block<T>(*on_host(x)), 0, Block<T>(*product));
    call_.submit()->get();
    return columns_of<T>(*product);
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
    call_.graph().begin_stage("solve");
    const auto solutions = on_host(rounded);
    factors_.solve(Block<S>(*solutions));
    call_.submit()->get();
    Vectors<T> z = columns_of<S>(*solutions);
    for (std::size_t j = 0; j < z.size(); ++j) {
      const double size = std::ldexp(sizes[j], -exponent_);
      for (T& entry : z[j]) entry *= size;
    }
    return z;
  }

  Call& call_;
  const MixedProblem<T>& problem_;
  const Index n_ = problem_.a.rows();
  SingleFactors<T> factors_;
  int exponent_ = 0;
};

}  // namespace

template <DoubleScalar T>
MixedStatus solve_in_single(Call& call, const MixedProblem<T>& problem) {
  if (problem.a.rows() == 0) return {};
  if (problem.b.cols() > max_right_hand_sides) return {{}, MixedMethod::double_precision, 0};
  const Graph::Rules usual = call.graph().rules();
  call.graph().rules().keeps_to_gpus = true;
  const Refined<T> refined = MixedSolver<T>(call, problem).run();
  call.graph().rules() = usual;
  call.drop_workspaces();
  return {{}, refined.method, refined.iterations};
}

template MixedStatus solve_in_single(Call&, const MixedProblem<double>&);
template MixedStatus solve_in_single(Call&, const MixedProblem<std::complex<double>>&);

}  // namespace tegula::drivers
