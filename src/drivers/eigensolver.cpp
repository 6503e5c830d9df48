#include "src/drivers/eigensolver.hpp"

#include <cmath>
#include <limits>

#include "src/drivers/reduction.hpp"

namespace tegula::drivers {
namespace {

/// The eigenvalues that are wanted. For an interval, all of them so far.
template <Scalar T>
Range checked_subset(const Call& call, const Eigenproblem<T>& problem, const EigenOptions& options) {
  const Index n = problem.a.rows();
  call.require_legal("uplo", problem.uplo);
  call.require_square("a", problem.a);
  require_legal(call, problem.pencil);
  if (problem.b) call.require_size("b", *problem.b, n, n);
  if (problem.z) call.require_size("z", *problem.z, n, problem.z->cols());
  call.require_at_most("stages", options.stages, Stages::two);

  Range wanted{0, n};
  if (const auto* const interval = std::get_if<ValueRange>(&options.subset)) {
    if (interval->lower <= interval->upper) return wanted;
    call.refuse("subset", "runs from ", interval->lower, " to ", interval->upper, ", which is no interval");
  }
  if (const auto* const indices = std::get_if<IndexRange>(&options.subset))
    wanted = {indices->begin, indices->end};
  if (wanted.begin < 0 || wanted.begin > wanted.end || wanted.end > n) {
    call.refuse("subset", "runs from ", wanted.begin, " to before ", wanted.end,
                ", but the eigenvalues run from 0 to before ", n);
  }
  if (problem.w.rows() < wanted.size())
    call.refuse("w", "has ", problem.w.rows(), " entries, but needs ", wanted.size());
  if (problem.z && problem.z->cols() < wanted.size())
    call.refuse("z", "has ", problem.z->cols(), " columns, but needs ", wanted.size());
  return wanted;
}

/// Leaves the standard problem in the lower triangle of `work.a`. That of a pencil is divided by 2 to the
/// power that it returns, which is 0 unless the problem might underflow.
template <Scalar T>
std::optional<Block<int>> make_standard(Call& call, const Eigenproblem<T>& problem,
                                        const Reduction<T>& work) {
  Graph& graph = call.graph();
  graph.begin_stage("prepare");
  algorithms::copy(graph, hermitian, as_lower(problem.uplo, problem.a), work.a);
  if (!problem.b || work.a.rows() == 0) return {};
  // Afterwards NaN would have spread from where it was, and an infinite B might have left zeros.
  const Block<T> l = as_lower(problem.uplo, *problem.b);
  algorithms::find_exponent(graph, hermitian, l, work.exponent, call.info());
  graph.begin_stage("cholesky");
  problem.b_is_factored ? algorithms::check_diagonal(graph, l, call.info())
                        : algorithms::potrf(graph, l, call.info());
  graph.begin_stage("standard");
  // Only now, since B would not get its factor with `info` set.
  const Block<int> shift = call.workspace<int>(1, 1, 1);
  algorithms::find_exponent(graph, hermitian, work.a, shift, call.info());
  const bool inverts = problem.pencil == Pencil::ax_bx;
  const int power_of_b = (inverts ? -1 : 1) * (problem.b_is_factored ? 2 : 1);
  task::add_exponents(graph, {power_of_b, std::numeric_limits<Real<T>>::max_exponent / 2, 0}, work.exponent,
                      shift);
  algorithms::scale_down(graph, shift, work.a);
  algorithms::hegst(graph, inverts, l, work.a);
  return shift;
}

/// The least and the greatest number of a precision that lie in an interval.
template <std::floating_point R>
std::pair<R, R> ends_of(ValueRange interval) {
  constexpr R infinity = std::numeric_limits<R>::infinity();
  const auto lower = static_cast<R>(interval.lower);
  const auto upper = static_cast<R>(interval.upper);
  return {lower > interval.lower ? lower : std::nextafter(lower, infinity),
          upper <= interval.upper ? upper : std::nextafter(upper, -infinity)};
}

/// Waits for T and for the numbers of the eigenvalues in the interval. There are none if `info` is set.
template <Scalar T>
Range find_interval(Call& call, const Reduction<T>& work, ValueRange interval) {
  const auto counts =
      call.graph().temporary({2, 1}, sizeof(Index), matrix::block_columns(1), runtime::Storage::Keep::result);
  task::count_eigenvalues(call.graph(), work.t, work.exponent, interval.lower, interval.upper,
                          Block<Index>(*counts));
  call.submit()->get();
  const std::span<const Index> below = entries<Index>(*counts);
  const auto [lowest, highest] = ends_of<Real<T>>(interval);
  return {below[0], lowest <= highest ? std::max(below[0], below[1]) : below[0]};
}

template <Scalar T>
void find_values(Call& call, const Reduction<T>& work, Range wanted, Block<Real<T>> w) {
  Graph& graph = call.graph();
  const Block<double> values =
      algorithms::workspace_by_rows<double>(graph, wanted.size(), 1, work.tiling.bisection_block);
  graph.begin_stage("bisection");
  algorithms::stebz(graph, work.t, std::numeric_limits<Real<T>>::epsilon(), wanted.begin, values);
  give(call, work.exponent, values, w);
}

template <Scalar T>
void find_pairs(Call& call, const Eigenproblem<T>& problem, const Reduction<T>& work, Range wanted,
                Block<Real<T>> w) {
  Graph& graph = call.graph();
  const Index n = work.a.rows();
  const Block<T> z = (*problem.z)({0, n}, {0, wanted.size()});
  const Block<double> values = algorithms::workspace<double>(graph, n, 1);
  if constexpr (is_complex<T>) {
    const Block<Real<T>> real = algorithms::workspace<Real<T>>(graph, n, z.cols(), work.tiling.width);
    algorithms::stedc(graph, work.tiling, work.t, values, wanted.begin, real);
    algorithms::convert(graph, {}, work.exponent, real, z);
  } else {
    algorithms::stedc(graph, work.tiling, work.t, values, wanted.begin, z);
  }
  apply_q(graph, work.tiling, Uplo::lower, work.width, false, work.a, work.tau, z);

  graph.begin_stage("finish");
  if (problem.uplo == Uplo::upper) {
    for (const Range strip : pieces(z.all_cols(), z.across())) task::reverse_rows(graph, z({0, n}, strip));
  }
  if (problem.b) {
    const Block<T> l = as_lower(problem.uplo, *problem.b);
    problem.pencil == Pencil::bax ? algorithms::trmm(graph, Uplo::lower, Diag::non_unit, 1, l, z)
                                  : algorithms::trsm(graph, Uplo::upper, Diag::non_unit, 1, adjoint(l), z);
    algorithms::find_exponent(graph, {}, z, algorithms::workspace<int>(graph, 1, 1), call.info());
  }
  for (const Range strip : pieces(z.all_cols(), z.across())) task::normalize_phases(graph, z({0, n}, strip));
  give(call, work.exponent, values(wanted), w);
}

}  // namespace

void require_legal(const Call& call, Pencil pencil) {
  if (pencil < Pencil::ax_bx || pencil > Pencil::bax)
    call.refuse("pencil", "has the illegal value ", static_cast<int>(pencil));
}

template <Scalar T>
Pending<EigenStatus> solve(Call& call, const Eigenproblem<T>& problem, const EigenOptions& options) {
  Range wanted = checked_subset(call, problem, options);
  const Index n = problem.a.rows();
  call.begin(problem.a);
  const Index real_columns = problem.z ? 3 * n / 4 + (is_complex<T> ? wanted.size() : 0) : 0;
  const matrix::EigenTiling tiling =
      choose_tiles<T>(call, {.n = n, .other_bytes = n * real_columns * Index{sizeof(Real<T>)}}, {problem.z});
  const bool has_one_stage = options.stages == Stages::automatic
                                 ? tiling.prefers_one_stage(n, problem.z ? wanted.size() : 0)
                                 : options.stages == Stages::one;
  const Reduction<T> work(call, tiling, n, has_one_stage ? 1 : kernels::band_width<T>);
  const std::optional<Block<int>> shift = make_standard(call, problem, work);
  // A reduction keeps the small eigenvalues of a graded matrix only if it starts at the large end. LAPACK
  // starts an upper triangle at its last column, and its users have ordered their rows to suit.
  work.run(call, problem.z.has_value(), problem.uplo == Uplo::upper);
  if (shift) task::add_exponents(call.graph(), {}, *shift, work.exponent);

  const auto* const interval = std::get_if<ValueRange>(&options.subset);
  if (interval != nullptr) wanted = find_interval(call, work, *interval);
  const Index count = wanted.size();
  const bool fits = count <= problem.w.rows() && (!problem.z || count <= problem.z->cols());
  if (fits && count > 0) {
    const Block<Real<T>> w = problem.w({0, count});
    problem.z ? find_pairs(call, problem, work, wanted, w) : find_values(call, work, wanted, w);
    if (interval != nullptr) {  // rounding may have carried a value past an end
      const auto [lowest, highest] = ends_of<Real<T>>(*interval);
      for (const Range i : pieces(w.all_rows(), w.down())) task::clamp(call.graph(), lowest, highest, w(i));
    }
  }
  return Pending<EigenStatus>([n, count, fits, ended = call.end(Outcome::b_not_positive_definite)]() mutable {
    const Status status = ended.get();
    if (status.outcome() == Outcome::b_not_positive_definite)
      return EigenStatus({status.outcome(), status.info(), n}, 0);
    if (!fits) return EigenStatus({Outcome::too_many_eigenvalues, count}, 0);
    return EigenStatus(status, status.ok() ? count : 0);
  });
}

TEGULA_INSTANTIATE(solve)

}  // namespace tegula::drivers
