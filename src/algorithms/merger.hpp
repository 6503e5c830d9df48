// The products that turn a tree of divide and conquer into vectors, from the leaves up.
#pragma once

#include <array>

#include "src/algorithms/broadcast.hpp"
#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {

/// The merges give real vectors. This is `z` itself if that is real, and else a workspace of its size.
template <Scalar T>
Block<Real<T>> real_stand_in(Graph& graph, const EigenTiling& tiling, Block<T> z) {
  if constexpr (is_complex<T>) {
    return workspace<Real<T>>(graph, z.rows(), z.cols(), tiling.width);
  } else {
    return z;
  }
}

/// Its workspaces serve one tree of order n after another.
template <std::floating_point R>
class Merger {
 public:
  /// `root` may be given if all its n × n vectors lie in one tile. Until they are formed, it is a workspace
  /// too.
  Merger(Graph& graph, const EigenTiling& tiling, Index n, std::optional<Block<R>> root = {})
      : graph_(graph),
        tiling_(tiling),
        n_(n),
        width_(std::max(tiling.is_whole ? n : tiling.width, ceil_div(n, tuning::most_merge_columns))),
        even_and_odd_{root ? *root : workspace<R>(graph, n, widest(2), width_),
                      workspace<R>(graph, n, widest(1), width_)},
        broadcast_(graph, stacked(1)({0, widest(1)}, {0, std::min(widest(1), width_)}), width_ < n) {}

  /// The root's vectors from number `first` on, without the last rows if `vectors` has too few. The nodes
  /// under the root's children need only the tree of the `halves`, which is there earlier.
  void form(Block<std::byte> tree, Index first, Block<R> vectors,
            std::optional<Block<std::byte>> halves = {}) {
    const auto tree_for = [&](int level) { return level > 1 ? halves.value_or(tree) : tree; };
    const int leaves = kernels::Node::level_for(n_, tiling_.leaf);
    task::form_leaves(graph_, tree_for(leaves), leaves, stacked(leaves));
    for (int level = leaves - 1; level > 0; --level) {
      for (kernels::Node node{n_, level, 0}; node.number < Index{1} << level; ++node.number)
        merge(tree_for(level), node, 0, stacked(level)({0, n_}, {0, node.rows().size()}));
    }
    merge(tree, {n_, 0, 0}, first, vectors);
  }

 private:
  Index widest(int level) const { return ceil_div(n_, Index{1} << level); }
  Block<R> stacked(int level) const { return even_and_odd_[level % 2]({0, n_}, {0, widest(level)}); }

  void merge(Block<std::byte> tree, kernels::Node node, Index first, Block<R> vectors) {
    const Cuts bounded{
        0, tiling_.forms_q_early ? std::min(widest(1), tuning::widest_merge) : tuning::widest_merge};
    for (const Range slab : pieces(vectors.all_cols(), Cuts{0, tiling_.slab})) {
      for (const int half : {0, 1}) {
        const Range own = node.child(half).rows();
        const Range rows{own.begin, std::min(own.end, vectors.rows())};
        const Block<R> child = stacked(node.level + 1)(rows, {0, own.size()});
        for (const Range k : pieces(child.all_cols(), child.across(), bounded)) {
          const Block<R> own_part = child(child.all_rows(), k);
          const Block<R> part = slab.size() > width_ ? broadcast_(own_part) : own_part;
          for (const Range j : pieces(slab, vectors.across(), bounded))
            task::merge_vectors(graph_, tree, {node, half, k.begin, first + j.begin}, part, vectors(rows, j));
        }
      }
    }
  }

  Graph& graph_;
  EigenTiling tiling_;
  Index n_;
  Index width_;
  std::array<Block<R>, 2> even_and_odd_;
  Broadcast<R> broadcast_;
};

}  // namespace tegula::algorithms
