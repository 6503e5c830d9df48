// The products that turn the tree of divide and conquer into eigenvectors. The eigenvectors of one level's
// nodes are stacked in one matrix: each node has its own rows, and the first columns. Only the root's are in
// the order of their values.
#pragma once

#include "kernels/core/blas.hpp"
#include "kernels/spectral/tree.hpp"

namespace tegula::kernels {

/// Which part of a merge one call of merge_vectors does. It computes the rows of child number `half`, in the
/// node's eigenvectors from column `first` on, and adds the terms of that child's eigenvectors from column
/// `child_first` on. The call with child_first = 0 must come first, since it overwrites.
struct Merge {
  Node node;
  int half = 0;
  Index child_first = 0;
  Index first = 0;
};

namespace steps {

/// One level of small nodes, entry by entry. Without a child it is the level of single rows.
template <class R>
struct MergeSmall {
  tree::Tree tree;
  int level;
  Tile<R> child;
  Tile<R> vectors;

  TEGULA_ANYWHERE void move(Shift shift) {
    tree.move(shift);
    shift(child.data, vectors.data);
  }

  TEGULA_ANYWHERE void operator()(Index index) const {
    const Index i = index % tree.n;
    const Index j = index / tree.n;
    const Node node = Node::holding(i, tree.n, level);
    if (j < node.rows().size()) vectors(i, j) = level == tree.depth ? 1 : static_cast<R>(entry(node, i, j));
  }

  TEGULA_ANYWHERE double entry(Node node, Index i, Index j) const {
    const int half = i < node.child(0).rows().end ? 0 : 1;
    const Range own = node.child(half).rows();
    const tree::Column column = tree.columns(level)[node.rows().begin + j];
    if (column.kind == tree::Kind::copy)
      return column.place >= own.begin && column.place < own.end ? child(i, column.place - own.begin) : 0;
    const tree::Row* const rows = tree.rows(level) + own.begin;
    const int active = tree.layouts[node.id()].active(half);
    double sum = 0;
    for (int k = 0; k < active; ++k) sum += child(i, k) * tree::entry(rows[k], column);
    return sum;
  }
};

/// Writes out a block of U.
template <class R>
struct FormU {
  const tree::Row* rows;
  const tree::Column* columns;
  Tile<R> u;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    const tree::Column column = columns[j];
    for (Index k = share.first; k < u.rows; k += share.stride)
      u(k, j) = static_cast<R>(tree::entry(rows[k], column));
  }
};

/// Copies the child's eigenvectors that pass the merge unchanged.
template <class R>
struct CopyDeflated {
  const tree::Column* columns;
  Index child_place;  ///< what Column::place is for the first column of `child`
  bool clears;        ///< copies from elsewhere start as zeros
  Tile<R> child;
  Tile<R> vectors;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    const Index from = columns[j].place - child_place;
    const bool is_here = from >= 0 && from < child.cols;
    if (columns[j].kind != tree::Kind::copy || !(is_here || clears)) return;
    for (Index i = share.first; i < vectors.rows; i += share.stride)
      vectors(i, j) = is_here ? child(i, from) : 0;
  }
};

}  // namespace steps

/// OpenCL has kernels of its own for these two steps.
template <class R>
void for_each_column(OpenCl& worker, Index cols, const steps::FormU<R>& step);
template <class R>
void for_each_column(OpenCl& worker, Index cols, const steps::CopyDeflated<R>& step);

/// Forms the eigenvectors of all nodes of a level, from single rows up.
template <std::floating_point R, class Worker>
void form_leaves(Worker& worker, std::byte* tree, int level, Tile<R> vectors) {
  const tree::Tree arrays(tree, vectors.rows);
  const Tile<R> spare = scratch<R>(worker, vectors.rows, vectors.cols);
  for (int own = arrays.depth; own >= level; --own) {
    const bool is_spare = (own - level) % 2 == 1;
    for_each_index(worker, arrays.n * ceil_div(arrays.n, Index{1} << own),
                   steps::MergeSmall<R>{arrays, own, is_spare ? vectors : spare, is_spare ? spare : vectors});
  }
}

/// Some of a node's eigenvectors, as a child's times a block of U.
template <std::floating_point R, class Worker>
void merge_vectors(Worker& worker, std::byte* tree, Merge merge, Tile<R> child, Tile<R> vectors) {
  const Node node = merge.node;
  const tree::Tree arrays(tree, node.n);
  tree::Layout layout{};
  fetch(worker, arrays.layouts + node.id(), &layout, sizeof(layout));

  const bool is_first = merge.child_first == 0;
  const Index child_place = node.child(merge.half).rows().begin + merge.child_first;
  const tree::Column* const columns = arrays.columns(node.level) + node.rows().begin + merge.first;
  const Index active = std::min(layout.active(merge.half) - merge.child_first, child.cols);
  const Range products{std::max<Index>(layout.products_begin - merge.first, 0),
                       std::min(layout.products_end - merge.first, vectors.cols)};
  if (products.size() > 0) {
    const Tile<R> target = vectors.block(0, products.begin, vectors.rows, products.size());
    if (active > 0) {
      const Tile<R> u = scratch<R>(worker, round_up(active, 4), target.cols).block(0, 0, active, target.cols);
      for_each_column(worker, u.cols,
                      steps::FormU<R>{arrays.rows(node.level) + child_place, columns + products.begin, u});
      gemm(worker, R{1}, child.block(0, 0, child.rows, active), u, is_first ? R{0} : R{1}, target);
    } else if (is_first) {
      fill(worker, {}, R{0}, R{0}, target);
    }
  }
  for_each_column(worker, vectors.cols,
                  steps::CopyDeflated<R>{columns, child_place, is_first, child, vectors});
}

}  // namespace tegula::kernels
