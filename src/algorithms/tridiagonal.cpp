// The tridiagonal eigenproblem: bisection for values alone, and divide and conquer for vectors.
#include <limits>

#include "src/algorithms/merger.hpp"

namespace tegula::algorithms {

void stebz(Graph& graph, Block<double> t, double epsilon, Index first, Block<double> values) {
  for (const Range i : pieces(values.all_rows(), values.down()))
    task::bisect(graph, t, epsilon, first + i.begin, values(i));
}

template <std::floating_point R>
void stedc(Graph& graph, const EigenTiling& tiling, Block<double> t, Block<double> values, Index first,
           Block<R> vectors) {
  const Index n = t.rows();
  const Block<std::byte> tree = workspace<std::byte>(graph, kernels::tree_bytes(n), 1);
  graph.begin_stage("secular");
  task::divide_and_conquer(graph, t, std::numeric_limits<R>::epsilon(), tree, values);

  graph.begin_stage("merge");
  Merger<R>(graph, tiling, n).form(tree, first, vectors);
}

template decltype(stedc<float>) stedc<float>;
template decltype(stedc<double>) stedc<double>;

}  // namespace tegula::algorithms
