// The tridiagonal eigenproblem: bisection for values alone, and divide and conquer for vectors.
#include <array>
#include <limits>

#include "src/algorithms/broadcast.hpp"
#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {

using kernels::Node;

void stebz(Graph& graph, Block<double> t, double epsilon, Index first, Block<double> values) {
  for (const Range i : pieces(values.all_rows(), values.down()))
    task::bisect(graph, t, epsilon, first + i.begin, values(i));
}

template <std::floating_point R>
void stedc(Graph& graph, const EigenTiling& tiling, Block<double> t, Block<double> values, Index first,
           Block<R> vectors) {
  constexpr Cuts bounded{0, 4096};  // so that a task's part of U is small
  const Index n = t.rows();
  const Block<std::byte> tree = workspace<std::byte>(graph, kernels::tree_bytes(n), 1);
  graph.begin_stage("secular");
  task::divide_and_conquer(graph, t, std::numeric_limits<R>::epsilon(), tree, values);

  graph.begin_stage("merge");
  const auto widest = [&](int level) { return ceil_div(n, Index{1} << level); };
  const Index width = std::max(tiling.width, ceil_div(n, 64));
  const std::array even_and_odd{workspace<R>(graph, n, widest(2), width),
                                workspace<R>(graph, n, widest(1), width)};
  const auto stacked = [&](int level) { return even_and_odd[level % 2]({0, n}, {0, widest(level)}); };
  const int leaves = Node::level_for(n, tiling.leaf);
  task::form_leaves(graph, tree, leaves, stacked(leaves));

  Broadcast<R> broadcast(graph, stacked(1)({0, widest(1)}, {0, std::min(widest(1), width)}), width < n);

  for (int level = leaves - 1; level >= 0; --level) {
    for (Node node{n, level, 0}; node.number < Index{1} << level; ++node.number) {
      const Block<R> own = level == 0 ? vectors : stacked(level)({0, n}, {0, node.rows().size()});
      for (const Range slab : pieces(own.all_cols(), Cuts{0, tiling.slab})) {
        for (const int half : {0, 1}) {
          const Range rows = node.child(half).rows();
          const Block<R> child = stacked(level + 1)(rows, {0, rows.size()});
          for (const Range k : pieces(child.all_cols(), child.across(), bounded)) {
            const Block<R> own_part = child(child.all_rows(), k);
            const Block<R> part = slab.size() > width ? broadcast(own_part) : own_part;
            for (const Range j : pieces(slab, own.across(), bounded)) {
              task::merge_vectors(graph, tree, {node, half, k.begin, (level == 0 ? first : 0) + j.begin},
                                  part, own(rows, j));
            }
          }
        }
      }
    }
  }
}

template decltype(stedc<float>) stedc<float>;
template decltype(stedc<double>) stedc<double>;

}  // namespace tegula::algorithms
