// From a generalized eigenproblem to a standard one through B = L Lᴴ, and back.
#include <limits>

#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {

template <Scalar T>
Block<int> to_standard_form(Graph& graph, const Eigenproblem<T>& problem, Block<T> l, Block<T> a,
                            Block<int> exponent, Block<Index> info) {
  // B is searched first: afterwards NaN would have spread from where it was, and infinity might have left
  // zeros.
  find_exponent(graph, hermitian, l, exponent, info);
  graph.begin_stage("cholesky");
  problem.b_is_factored ? check_diagonal(graph, l, info) : potrf(graph, l, info);

  // A is searched only now, since B would not get its factor with `info` set.
  graph.begin_stage("standard");
  const Block<int> shift = lasting_workspace<int>(graph, 1, 1, 1);
  find_exponent(graph, hermitian, a, shift, info);
  const bool inverts = problem.pencil == Pencil::ax_bx;
  const int power_of_b = (inverts ? -1 : 1) * (problem.b_is_factored ? 2 : 1);
  task::add_exponents(graph, {power_of_b, std::numeric_limits<Real<T>>::max_exponent / 2, 0}, exponent,
                      shift);
  scale_down(graph, shift, a);
  hegst(graph, inverts, l, a);
  return shift;
}

template <Scalar T>
void from_standard_form(Graph& graph, Pencil pencil, Block<T> l, Block<T> z, Block<Index> info) {
  pencil == Pencil::bax ? trmm(graph, Uplo::lower, Diag::non_unit, 1, l, z)
                        : trsm(graph, Uplo::upper, Diag::non_unit, 1, adjoint(l), z);
  check_finite(graph, z, info);
}

TEGULA_INSTANTIATE(to_standard_form)
TEGULA_INSTANTIATE(from_standard_form)

}  // namespace tegula::algorithms
