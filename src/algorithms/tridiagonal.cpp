// The tridiagonal eigenproblem: bisection for values alone, and divide and conquer for vectors.
#include <limits>

#include "src/algorithms/merger.hpp"

namespace tegula::algorithms {

Block<double> stebz(Graph& graph, const EigenTiling& tiling, Block<double> t, double epsilon, Range wanted) {
  const Block<double> values = workspace_by_rows<double>(graph, wanted.size(), 1, tiling.bisection_block);
  graph.begin_stage("bisection");
  for (const Range i : pieces(values.all_rows(), values.down()))
    task::bisect(graph, t, epsilon, wanted.begin + i.begin, values(i));
  return values;
}

template <Scalar T>
Block<double> stedc(Graph& graph, const Reduction<T>& work, Index first, Block<T> z) {
  const Index n = z.rows();
  const Block<double> values = workspace<double>(graph, n, 1);
  const Block<std::byte> tree = workspace<std::byte>(graph, kernels::tree_bytes(n), 1);
  graph.begin_stage("secular");
  task::divide_and_conquer(graph, work.t, std::numeric_limits<Real<T>>::epsilon(), tree, values);

  graph.begin_stage("merge");
  const Block<Real<T>> real = real_stand_in(graph, work.tiling, z);
  Merger<Real<T>>(graph, work.tiling, n).form(tree, first, real);
  if constexpr (is_complex<T>) convert(graph, {}, work.exponent, real, z);
  return values;
}

TEGULA_INSTANTIATE(stedc)

}  // namespace tegula::algorithms
