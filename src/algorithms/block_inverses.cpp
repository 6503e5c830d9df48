// Substitution with a few columns is a long chain of short kernels. With the diagonal blocks inverted it is
// two products a step. That is not backward stable, so it serves only where the result is refined.
#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

template <Scalar T>
void invert_blocks(Graph& graph, Uplo uplo, Diag diag, Block<T> a, Block<T> inverses) {
  for (const Range k : a.steps()) {
    const Block<T> inverse = inverses({0, k.size()}, k);
    task::fill(graph, {}, T{0}, T{1}, inverse);
    task::trsm(graph, uplo, diag, a(k, k), inverse);
  }
}

template <Scalar T>
void solve_by_inverses(Graph& graph, Op op, Uplo uplo, Block<T> a, Block<T> inverses, Block<T> b,
                       Block<T> x) {
  const bool lower = (uplo == Uplo::lower) == (op == Op::none);
  for (const Range k : lower ? a.steps() : reversed(a.steps())) {
    const Range unsolved = lower ? Range{k.end, a.rows()} : Range{0, k.begin};
    gemm(graph, 1, with_op(op, inverses({0, k.size()}, k)), b(k), 0, x(k));
    gemm(graph, -1, with_op(op, a)(unsolved, k), x(k), 1, b(unsolved));
  }
}

TEGULA_INSTANTIATE(invert_blocks)
TEGULA_INSTANTIATE(solve_by_inverses)

}  // namespace tegula::algorithms
