// The rank test. Without pivoting, R's diagonal need not show a small singular value, so one step of inverse
// iteration looks for it: y = R⁻¹ (any vector) leans to its right vector, and ‖y‖ / ‖R⁻ᴴ y‖ bounds it above.
//
// The factorization's long sums may err by far more than ε, so a small value of R may be A's own, or what
// they have left of a zero. B = A R⁻¹ tells which: its columns are nearly orthonormal in the one case, and
// dependent in the other. A is overwritten by then, but its top square is enough to have it back. Each update
// subtracts a combination of the reflectors V, whatever the errors in its coefficients, so A = R + V Y to a
// few ε in each entry, and the top rows of that equation give Y.
#include <cmath>
#include <limits>

#include "kernels/core/blas.hpp"
#include "src/algorithms/qr.hpp"

namespace tegula::algorithms {
namespace {

/// B = A R⁻¹, from the factors and from the top square that A had before.
template <Scalar T>
class Quotient {
 public:
  Quotient(Graph& graph, Block<T> factors, Block<T> old_top)
      : graph_(graph),
        square_(factors(factors.all_cols())),
        tails_(factors({factors.cols(), factors.rows()})),
        old_top_(old_top) {
    task::fill(graph, {}, T{1}, T{1}, one_);
  }

  /// A workspace that is turned so that no product needs a copy.
  Block<T> vector(Index rows) const {
    return workspace<T>(graph_, rows, 1).turned(kernels::hermitian_turn(square_.orientation()));
  }

  /// y = R⁻¹ w, and then w = w - Bᴴ B w. The top of B w is A's top times y, and the rest is V's tails times
  /// V's top's inverse times (that top - w).
  void subtract_gram_product(Block<T> w, Block<T> y) const {
    copy(graph_, {}, w, y);
    trsm(graph_, Uplo::upper, Diag::non_unit, 1, square_, y);
    gemm(graph_, 1, old_top_, y, 0, top_);
    copy(graph_, {}, top_, other_);
    add(-1, w, other_);
    trsm(graph_, Uplo::lower, Diag::unit, 1, square_, other_);
    gemm(graph_, 1, tails_, other_, 0, rest_);

    gemm(graph_, 1, adjoint(tails_), rest_, 0, other_);
    trsm(graph_, Uplo::upper, Diag::unit, 1, adjoint(square_), other_);
    add(1, other_, top_);
    add(1, other_, w);
    gemm(graph_, 1, adjoint(old_top_), top_, 0, other_);
    trsm(graph_, Uplo::lower, Diag::non_unit, 1, adjoint(square_), other_);
    add(-1, other_, w);
  }

 private:
  void add(Value<T> factor, Block<T> term, Block<T> sum) const { gemm(graph_, factor, term, one_, 1, sum); }

  Graph& graph_;
  Block<T> square_;  ///< R, with V's top below its diagonal
  Block<T> tails_;
  Block<T> old_top_;
  Block<T> one_ = vector(1);
  Block<T> top_ = vector(square_.rows());
  Block<T> rest_ = vector(tails_.rows());
  Block<T> other_ = vector(square_.rows());
};

/// I - Bᴴ B has the eigenvalue 1 if A is rank deficient, and else only small ones. The power method finds it.
template <Scalar T>
void confirm_dependence(Graph& graph, Block<T> factors, Block<T> old_top, Block<Index> info) {
  constexpr int steps = 3;
  constexpr double least_shrinking = 2;  // of the last step, for full rank
  const Quotient<T> b(graph, factors, old_top);
  const Block<T> w = b.vector(factors.cols());
  const Block<T> y = b.vector(factors.cols());
  const Block<double> lengths = workspace<double>(graph, 2, 1);
  task::fill(graph, {}, 0.0, 0.0, lengths);
  task::make_probe(graph, w);
  for (int step = 1; step < steps; ++step) b.subtract_gram_product(w, y);
  measure_columns(graph, Measure::euclidean, {}, w, lengths({0, 1}));
  b.subtract_gram_product(w, y);
  measure_columns(graph, Measure::euclidean, {}, w, lengths({1, 2}));
  task::report_dependence(graph, least_shrinking, lengths,
                          column_sizes(graph, Measure::max, {}, transposed(y)), info);
}

/// Returns the lengths of y and of R⁻ᴴ y.
template <Scalar T>
Block<double> check_least_value(Graph& graph, double tolerance, Block<T> r, Block<Index> info) {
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
  return lengths;
}

}  // namespace

/// What rounding may leave of a zero singular value. Sums of m equal terms, as of a constant column, err by
/// up to m ε / 4, and of that error the share counts that lies outside the span of the other n - 1 columns.
/// For many rows that is so much that it can only raise a suspicion. The n updates of each entry err by √n ε.
template <Scalar T>
RankTest default_rank_test(Index m, Index n) {
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  constexpr Index few_rows = 64;  // with fewer beyond the square, the bound on the sums is tight enough
  constexpr double largest_suspect = 0.01;  // beside columns of length 1, a larger value is no rounding error
  const double of_sums =
      (4 + std::sqrt(static_cast<double>(m) * static_cast<double>(m - n + 1)) / 4) * epsilon;
  // Following up a suspicion takes a copy of n rows. Double precision has the digits to do without it where
  // that is most of A.
  const Index least_surplus = std::same_as<Real<T>, float> ? few_rows : std::max(n, few_rows);
  if (m - n < least_surplus) return {of_sums};
  return {(4 + std::sqrt(n)) * epsilon, std::min(of_sums, largest_suspect)};
}

template <Scalar T>
void geqrf_and_check_rank(Graph& graph, const RankTest& test, Block<T> a, Block<T> tau, Block<Index> info) {
  const Index n = a.cols();
  const Block<T> r = a({0, n});
  std::optional<Block<T>> old_top;
  if (test.suspicion) {
    old_top = workspace<T>(graph, n, n, a.step()).turned(kernels::hermitian_turn(a.orientation()));
    copy(graph, {}, r, *old_top);
  }
  geqrf(graph, a, tau);
  check_diagonal(graph, r, info);
  if (test.tolerance == 0 || n == 0) return;
  const Block<double> lengths = check_least_value(graph, test.tolerance, r, info);
  if (!test.suspicion || !old_top) return;

  const Block<Index> is_cleared = host_array<Index>({1, 1}).in(graph).block;
  task::flag_ratio_above(graph, *test.suspicion, lengths, is_cleared);
  graph.continue_only_if_zero(is_cleared.storage());
  graph.begin_stage("rank");
  confirm_dependence(graph, a, *old_top, info);
  graph.begin_stage(nullptr);
  graph.continue_in_any_case();
}

TEGULA_INSTANTIATE(default_rank_test)
TEGULA_INSTANTIATE(geqrf_and_check_rank)

}  // namespace tegula::algorithms
