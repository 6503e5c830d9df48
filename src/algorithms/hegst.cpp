// From a generalized eigenproblem to a standard one. Splitting the Hermitian product in halves around the
// rank-2k update lets both sides' transformations share their work, as in LAPACK.
#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {

template <Scalar T>
void hegst(Graph& graph, bool inverts, Block<T> l, Block<T> a) {
  const Index n = a.rows();
  for (const Range k : l.steps()) {
    const Range rest = inverts ? Range{k.end, n} : Range{0, k.begin};
    // Both are k × rest.
    const Block<T> a_side = inverts ? adjoint(a(rest, k)) : a(k, rest);
    const Block<T> l_side = inverts ? adjoint(l(rest, k)) : l(k, rest);
    const T sign = inverts ? -1 : 1;
    const auto update_rest = [&] {
      for (const bool is_first_half : {true, false}) {
        for (const Range j : pieces(a_side.all_cols(), a_side.across(), l_side.across())) {
          task::hemm(graph, sign / T{2}, a(k, k), l_side(l_side.all_rows(), j), a_side(a_side.all_rows(), j));
        }
        if (is_first_half) her2k(graph, sign, adjoint(a_side), adjoint(l_side), 1, a(rest, rest));
      }
    };
    if (inverts) {
      task::hegst(graph, inverts, l(k, k), a(k, k));
      trsm(graph, Uplo::lower, Diag::non_unit, 1, l(k, k), a_side);
      update_rest();
    } else {
      trmm(graph, Uplo::upper, Diag::non_unit, 1, adjoint(l(rest, rest)), adjoint(a_side));
      update_rest();
      trmm(graph, Uplo::upper, Diag::non_unit, 1, adjoint(l(k, k)), a_side);
      task::hegst(graph, inverts, l(k, k), a(k, k));
    }
  }
  if (!inverts) return;
  // Each block column still lacks the solve with the factor below it. Together they make wide products.
  for (const Range k : l.steps()) {
    const Range before{0, k.begin};
    const Range below{k.end, n};
    trsm(graph, Uplo::lower, Diag::non_unit, 1, l(k, k), a(k, before));
    gemm(graph, -1, l(below, k), a(k, before), 1, a(below, before));
  }
}

TEGULA_INSTANTIATE(hegst)

}  // namespace tegula::algorithms
