// The inverse of a triangle: forward substitution in L X = I, with X taking the place of L.
#include "src/algorithms/triangular.hpp"

namespace tegula::algorithms {
namespace {

/// `invert` does the same for a diagonal block.
template <Scalar T>
void substitute(Graph& graph, Diag diag, Block<T> l, const auto& invert) {
  for (const Range k : l.steps()) {
    const Range left{0, k.begin};
    const Range below{k.end, l.rows()};
    trsm(graph, Uplo::lower, diag, 1, l(k, k), l(k, left));
    gemm(graph, -1, l(below, k), l(k, left), 1, l(below, left));
    invert(l(k, k));
    trmm(graph, Uplo::upper, diag, -1, transposed(l(k, k)), transposed(l(below, k)));
  }
}

/// The stored diagonal must stay, so each block is inverted in a copy that has the ones.
template <Scalar T>
void unit_trtri(Graph& graph, Block<T> l) {
  const Index order = std::min(l.rows(), l.step());
  const Block<T> room = workspace<T>(graph, order, order);
  substitute(graph, Diag::unit, l, [&](Block<T> block) {
    const Block<T> whole = room(block.all_rows(), block.all_cols());
    fill(graph, {}, 0, 1, room);
    copy(graph, below_diagonal, block, whole);
    task::trtri(graph, whole);
    copy(graph, below_diagonal, whole, block);
  });
}

}  // namespace

template <Scalar T>
void trtri(Graph& graph, Block<T> l) {
  substitute(graph, Diag::non_unit, l, [&](Block<T> block) { task::trtri(graph, block); });
}

template <Scalar T>
void checked_trtri(Graph& graph, Diag diag, Block<T> l, Block<Index> info) {
  if (diag == Diag::unit) return unit_trtri(graph, l);
  check_diagonal(graph, l, info);
  graph.continue_only_if_zero(info.storage());
  trtri(graph, l);
}

TEGULA_INSTANTIATE(trtri)
TEGULA_INSTANTIATE(checked_trtri)

}  // namespace tegula::algorithms
