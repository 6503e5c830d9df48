#include "src/algorithms/mixed.hpp"

namespace tegula::algorithms {

template <DoubleScalar T>
void MixedProblem<T>::measure(Graph& graph, Block<T> copy_of_b, Block<double> row_sums) const {
  copy(graph, {}, b, copy_of_b);
  measure_columns(graph, Measure::sum, stored().turned({.transposed = true}), transposed(a), row_sums);
  if (!pivots) measure_columns(graph, Measure::sum, below_diagonal, a, row_sums);
}

template <DoubleScalar T>
void MixedProblem<T>::multiply(Graph& graph, Block<T> v, Block<T> y) const {
  graph.begin_stage("multiply");
  pivots ? gemm(graph, 1, a, v, 0, y) : hemm(graph, 1, a, v, 0, y);
}

template <DoubleScalar T>
void MixedProblem<T>::solve_in_double(Graph& graph, Block<Index> info) const {
  pivots ? getrf(graph, a, *pivots, info) : potrf(graph, a, info);
  graph.continue_only_if_zero(info.storage());
  copy(graph, {}, b, x);
  pivots ? getrs(graph, Op::none, a, *pivots, x) : potrs(graph, a, x);
}

template <DoubleScalar T>
SingleFactors<T>::SingleFactors(const MixedProblem<T>& problem, Index width, bool inverts_blocks)
    : problem_(problem),
      factors_(work_array<S>(problem.a.rows(), problem.a.cols(), runtime::block_columns(width))),
      inverts_blocks_(inverts_blocks) {}

template <DoubleScalar T>
void SingleFactors<T>::factor(Graph& graph, Block<int> exponent, bool splits_products, Block<Index> info) {
  const Block<S> a = factors_.block;
  graph.begin_stage("factor");
  convert(graph, {.mask = problem_.stored(), .scaling = -1}, exponent, problem_.a, a);
  if (problem_.pivots) {
    getrf(graph, a, *problem_.pivots, info, splits_products ? split_products(graph, a) : nullptr);
  } else {
    const Graph::Rounding on_tensor_cores(graph);  // Cholesky's entries do not grow, so it can bear that
    potrf(graph, a, info);
  }
  if (!inverts_blocks_) return;
  of_l_ = inverses(graph, Uplo::lower, problem_.pivots ? Diag::unit : Diag::non_unit);
  of_u_ = problem_.pivots ? inverses(graph, Uplo::upper, Diag::non_unit) : of_l_;
}

template <DoubleScalar T>
void SingleFactors<T>::solve(Graph& graph, Block<S> b) const {
  const Block<S> a = factors_.block;
  const std::optional<Block<Index>>& pivots = problem_.pivots;
  graph.begin_stage("solve");
  if (!of_l_ || !of_u_) return pivots ? getrs(graph, Op::none, a, *pivots, b) : potrs(graph, a, b);
  const Block<S> y = workspace<S>(graph, b.rows(), b.cols());
  if (pivots) task::laswp(graph, Direction::forward, *pivots, 0, b);
  solve_by_inverses(graph, Op::none, Uplo::lower, a, of_l_->block, b, y);
  solve_by_inverses(graph, pivots ? Op::none : Op::adjoint, pivots ? Uplo::upper : Uplo::lower, a,
                    of_u_->block, y, b);
}

template <DoubleScalar T>
Owned<Single<T>> SingleFactors<T>::inverses(Graph& graph, Uplo uplo, Diag diag) const {
  const Block<S> a = factors_.block;
  Owned<S> blocks = work_array<S>(std::min(a.rows(), a.step()), a.cols(), runtime::block_columns(a.step()));
  invert_blocks(graph, uplo, diag, a, blocks.block);
  return blocks;
}

template struct MixedProblem<double>;
template struct MixedProblem<std::complex<double>>;
template class SingleFactors<double>;
template class SingleFactors<std::complex<double>>;

}  // namespace tegula::algorithms
