// What divide and conquer finds out about the eigenvectors. A node's are diag(Q₁, Q₂) U, where Q₁ and Q₂ are
// its children's, and each entry of U follows from a few numbers for its row and its column.
#pragma once

#include "kernels/spectral/secular.hpp"

namespace tegula::kernels {

/// A node of the tree of divide and conquer: one of the 2^level nearly equal parts of n rows.
struct Node {
  Index n = 0;
  int level = 0;
  Index number = 0;

  static constexpr Node holding(Index row, Index n, int level) {
    return {n, level, (((row + 1) << level) - 1) / n};
  }
  /// The level at which no node has more than `size` rows. It is at least 1.
  static constexpr int level_for(Index n, Index size) {
    int level = 1;
    while (size << level < n) ++level;
    return level;
  }

  constexpr Range rows() const { return {number * n >> level, (number + 1) * n >> level}; }
  constexpr Node child(int half) const { return {n, level + 1, 2 * number + half}; }
  /// Its place among the nodes of all levels.
  constexpr Index id() const { return (Index{1} << level) + number; }
};

namespace tree {

// A merge sorts its children's eigenpairs. Those whose coupling z is negligible pass unchanged. The others
// are active, and form groups of equal eigenvalues. Each group is one pole of the secular equation, and what
// is orthogonal to z within it passes too.

enum class Kind : int {
  copy,     ///< a child's eigenvector
  rotated,  ///< a combination of a group's first members
  root,     ///< of the secular equation
};

/// A row of U, which belongs to an active eigenvector of a child.
struct Row {
  double pole;
  double numerator;  ///< its share of its group's coupling, as the computed roots imply it
  double z;
  int group;
  int place;  ///< in the merge's sorted order
};

/// A column of U, which gives an eigenvector of the node.
struct Column {
  secular::Root root;
  double factor;  ///< that gives it length 1
  double own;     ///< the entry of the last member of a rotated one
  Kind kind;
  int group;
  int place;  ///< of that member; for a copy, the child's first row plus the column that it is copied from
};

/// An entry of U.
TEGULA_ANYWHERE inline double entry(const Row& row, const Column& column) {
  if (column.kind == Kind::root)
    return row.numerator * reciprocal(column.root.distance(row.pole)) * column.factor;
  if (column.kind == Kind::copy || row.group != column.group || row.place > column.place) return 0;
  return row.place == column.place ? column.own : row.z * column.factor;
}

/// A node's eigenvectors are stored in four classes: active copies, active products, inactive products and
/// inactive copies. "Product" or "copy" says how the node's merge made the vector, and "active" whether its
/// parent's merge multiplies it. In this order, each merge reads and writes adjacent columns.
struct Layout {
  int starts[2][4];  ///< of each child's classes
  int products_begin;
  int products_end;

  constexpr int active(int half) const { return starts[half][2]; }
};

/// The arrays in a block of bytes. Each level has n rows and n columns, at the places of the nodes' rows.
struct Tree {
  Tree(std::byte* bytes, Index order)
      : n(order),
        depth(Node::level_for(n, 1)),
        all_columns(reinterpret_cast<Column*>(bytes)),
        all_rows(reinterpret_cast<Row*>(all_columns + n * (depth + 1))),
        layouts(reinterpret_cast<Layout*>(all_rows + n * depth)) {}

  TEGULA_ANYWHERE void move(Shift shift) { shift(all_columns, all_rows, layouts); }

  constexpr Row* rows(int level) const { return all_rows + level * n; }
  constexpr Column* columns(int level) const { return all_columns + level * n; }

  Index n;
  int depth;  ///< the level at which nodes have one row or none
  Column* all_columns;
  Row* all_rows;
  Layout* layouts;
};

}  // namespace tree

/// The size of the block in which a Tree of this order lies.
constexpr Index tree_bytes(Index order) {
  const int levels = Node::level_for(order, 1) + 1;
  return order * levels * Index{sizeof(tree::Column) + sizeof(tree::Row)} +
         (Index{sizeof(tree::Layout)} << levels);
}

}  // namespace tegula::kernels
