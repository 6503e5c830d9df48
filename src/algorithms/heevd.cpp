// The Hermitian eigensolver, standard and generalized. The pipeline is at the end of the file.
#include <cmath>
#include <limits>

#include "src/algorithms/merger.hpp"

namespace tegula::algorithms {
namespace {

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
Range numbers_in(ValueRange interval, Graph& graph, const Reduction<T>& work,
                 const std::function<void()>& run_so_far) {
  const Owned<Index> counts = host_array<Index>({2, 1}).in(graph);
  task::count_eigenvalues(graph, work.t, work.exponent, interval.lower, interval.upper, counts.block);
  run_so_far();
  const std::span<const Index> below = counts.entries();
  const auto [lowest, highest] = ends_of<Real<T>>(interval);
  return {below[0], lowest <= highest ? std::max(below[0], below[1]) : below[0]};
}

/// Rounding may have carried a value past an end.
template <std::floating_point R>
void clamp_to(ValueRange interval, Graph& graph, Block<R> w) {
  const auto [lowest, highest] = ends_of<R>(interval);
  for (const Range i : pieces(w.all_rows(), w.down())) task::clamp(graph, lowest, highest, w(i));
}

/// The vectors of T from number `first` on, times Q. Returns all eigenvalues.
template <Scalar T>
Block<double> find_vectors(Graph& graph, const Reduction<T>& work, Index first, Block<T> z) {
  const Block<Real<T>> real = real_stand_in(graph, work.tiling, z);
  const Block<double> values = stedc(graph, work.tiling, work.t, first, real, work.halves);
  if constexpr (is_complex<T>) convert(graph, {}, work.exponent, real, z);
  apply_q<T>(graph, work.tiling, Uplo::lower, false, {work.a, work.tau}, z);
  return values;
}

/// Undoes what was done to A before its reduction, and makes each vector's largest entry positive.
template <Scalar T>
void finish_vectors(Graph& graph, const Eigenproblem<T>& problem, Block<T> z, Block<Index> info) {
  const std::vector<Range> strips = pieces(z.all_cols(), z.across());
  graph.begin_stage("finish");
  if (problem.uplo == Uplo::upper) {
    for (const Range j : strips) task::reverse_rows(graph, z(z.all_rows(), j));
  }
  if (problem.b) from_standard_form(graph, problem.pencil, as_lower(problem.uplo, *problem.b), z, info);
  for (const Range j : strips) task::normalize_phases(graph, z(z.all_rows(), j));
}

}  // namespace

template <Scalar T>
Index heevd(Graph& graph, const EigenTiling& tiling, const Eigenproblem<T>& problem, Block<Index> info,
            const std::function<void()>& run_so_far) {
  const Index n = problem.a.rows();
  const Reduction<T> work(graph, tiling, n);
  graph.begin_stage("prepare");
  copy(graph, hermitian, as_lower(problem.uplo, problem.a), work.a);
  std::optional<Block<int>> shift;
  if (problem.b && n > 0)
    shift = to_standard_form(graph, problem, as_lower(problem.uplo, *problem.b), work.a, work.exponent, info);

  // A reduction keeps the small eigenvalues of a graded matrix only if it starts at the large end. LAPACK
  // starts an upper triangle at its last column, and its users have ordered their rows to suit.
  const bool from_the_end = problem.uplo == Uplo::upper;
  tiling.forms_q_early ? begin_reduction(graph, work, from_the_end, info)
                       : tridiagonalize(graph, work, {problem.z.has_value(), from_the_end}, info);
  if (shift) task::add_exponents(graph, {}, *shift, work.exponent);

  const Range wanted =
      problem.interval ? numbers_in(*problem.interval, graph, work, run_so_far) : problem.wanted;
  if (wanted.size() == 0 || !problem.has_room_for(wanted.size())) return wanted.size();
  const Block<Real<T>> w = problem.w({0, wanted.size()});
  if (problem.z) {
    const Block<T> z = (*problem.z)({0, n}, w.all_rows());
    const Block<double> values = tiling.forms_q_early ? diagonalize_beside_q(graph, work, z)
                                                      : find_vectors(graph, work, wanted.begin, z);
    finish_vectors(graph, problem, z, info);
    unscale(graph, work.exponent, values(wanted), w, info);
  } else {
    constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
    unscale(graph, work.exponent, tridiagonal_values(graph, tiling, work.t, epsilon, wanted), w, info);
  }
  if (problem.interval) clamp_to(*problem.interval, graph, w);
  return wanted.size();
}

TEGULA_INSTANTIATE(heevd)

}  // namespace tegula::algorithms
