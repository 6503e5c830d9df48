// The tridiagonal eigenproblem: divide and conquer, or bisection where cores share the values alone.
#include <limits>

#include "src/algorithms/merger.hpp"

namespace tegula::algorithms {
namespace {

struct Divided {
  Block<std::byte> tree;
  Block<double> values;
};

Divided divide_and_conquer(Graph& graph, Block<double> t, double epsilon,
                           std::optional<Block<std::byte>> halves = {}) {
  const Divided divided{workspace<std::byte>(graph, kernels::tree_bytes(t.rows()), 1),
                        workspace<double>(graph, t.rows(), 1)};
  graph.begin_stage("secular");
  if (halves) {
    task::conquer_half(graph, t, epsilon, 1, *halves);
    task::conquer_root(graph, t, epsilon, *halves, divided.tree, divided.values);
  } else {
    task::divide_and_conquer(graph, t, epsilon, divided.tree, divided.values);
  }
  return divided;
}

}  // namespace

Block<double> tridiagonal_values(Graph& graph, const EigenTiling& tiling, Block<double> t, double epsilon,
                                 Range wanted) {
  if (!tiling.bisection_block)
    return divide_and_conquer(graph, t, std::numeric_limits<double>::epsilon()).values(wanted);
  const Block<double> values = workspace_by_rows<double>(graph, wanted.size(), 1, *tiling.bisection_block);
  graph.begin_stage("bisection");
  for (const Range i : pieces(values.all_rows(), values.down()))
    task::bisect(graph, t, epsilon, wanted.begin + i.begin, values(i));
  return values;
}

template <std::floating_point R>
Block<double> stedc(Graph& graph, const EigenTiling& tiling, Block<double> t, Index first, Block<R> z,
                    std::optional<Block<std::byte>> halves) {
  const auto [tree, values] = [&] {
    // The small merges are mostly the first GPU's.
    const Graph::Placement away_from_them(graph, z(z.all_rows(), {z.cols() - 1, z.cols()}));
    return divide_and_conquer(graph, t, std::numeric_limits<R>::epsilon(), halves);
  }();
  graph.begin_stage("merge");
  Merger<R>(graph, tiling, z.rows(), tiling.forms_q_early ? std::optional(z) : std::nullopt)
      .form(tree, first, z, halves);
  return values;
}

TEGULA_INSTANTIATE_REAL(stedc)

}  // namespace tegula::algorithms
