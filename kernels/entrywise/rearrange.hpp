// Kernels that move entries from one place to another.
#pragma once

#include "kernels/entrywise/entries.hpp"

namespace tegula::kernels {
namespace steps {

template <Scalar T>
struct Swap {
  Entries<T> a;
  Entries<T> b;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    for (Index i = share.first; i < a.rows; i += share.stride) {
      const Parts x = a.get(i, j);
      a.set(i, j, b.get(i, j));
      b.set(i, j, x);
    }
  }
};

template <Scalar T>
struct TakeBand {
  Index width;
  Entries<T> a;
  Entries<T> band;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    for (Index below = share.first; below < band.rows; below += share.stride) {
      Parts x{0, 0};
      if (below <= width && j + below < a.rows) x = a.get(j + below, j);
      band.set(below, j, {x.re, below == 0 ? 0 : x.im});
    }
  }
};

template <Scalar T>
struct SumBlocks {
  Entries<T> terms;
  Entries<T> sum;

  TEGULA_ANYWHERE void operator()(Index index) const {
    const Index i = index % sum.rows;
    const Index j = index / sum.rows;
    Parts total{0, 0};
    for (Index k = j; k < terms.cols; k += sum.cols) {
      const Parts x = terms.get(i, k);
      total = {total.re + x.re, total.im + x.im};
    }
    sum.set(i, j, total);
  }
};

template <Scalar T>
struct CopyUnlessSet {
  const Index* info;
  Entries<T> a;
  Entries<T> b;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    if (*info != 0) return;
    for (Index i = share.first; i < b.rows; i += share.stride) b.set(i, j, a.get(i, j));
  }
};

template <Scalar T>
struct ClearIfSet {
  const Index* info;
  Entries<T> a;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    if (*info == 0) return;
    for (Index i = share.first; i < a.rows; i += share.stride) a.set(i, j, {0, 0});
  }
};

struct CopyLegalPivots {
  Index count;
  const Index* given;
  Index* legal;
  Index* info;

  TEGULA_ANYWHERE void operator()(Index i) const {
    const bool is_legal = given[i] >= 1 && given[i] <= count;
    legal[i] = is_legal ? given[i] : i + 1;
    if (!is_legal) *info = -(i + 1);
  }
};

}  // namespace steps

/// Turns A upside down.
template <Scalar T, class Worker>
void reverse_rows(Worker& worker, Tile<T> a) {
  const Entries top(a.block(0, 0, a.rows / 2, a.cols));
  for_each_column(worker, a.cols, steps::Swap<T>{top, Entries(a).upside_down()});
}

/// A and B trade their entries, and the last column of each becomes the first of the other.
template <Scalar T, class Worker>
void swap_mirrored(Worker& worker, Tile<T> a, Tile<T> b) {
  for_each_column(worker, a.cols, steps::Swap<T>{Entries(a), Entries(b, true).upside_down()});
}

/// band(i - j, j) = A(i, j) from the diagonal to `width` below it, and 0 further down.
template <Scalar T, class Worker>
void take_band(Worker& worker, Index width, Tile<T> a, Tile<T> band) {
  for_each_column(worker, band.cols, steps::TakeBand<T>{width, Entries(a), Entries(band)});
}

/// Adds up the blocks, each as wide as `sum`, that lie side by side in `terms`.
template <Scalar T, class Worker>
void sum_blocks(Worker& worker, Tile<T> terms, Tile<T> sum) {
  if (terms.cols == sum.cols) return copy(worker, {}, T{1}, terms, sum);
  for_each_index(worker, sum.rows * sum.cols, steps::SumBlocks<T>{Entries(terms), Entries(sum)});
}

/// B = A, unless `info` is set.
template <Scalar T, class Worker>
void copy_unless_set(Worker& worker, const Index* info, Tile<T> a, Tile<T> b) {
  const Orientation turn{.transposed = b.orientation.transposed};  // so that the writes coalesce
  for_each_column(worker, b.turned(turn).cols,
                  steps::CopyUnlessSet<T>{info, Entries(a.turned(turn)), Entries(b.turned(turn))});
}

/// A = 0, if `info` is set.
template <Scalar T, class Worker>
void clear_if_set(Worker& worker, const Index* info, Tile<T> a) {
  for_each_column(worker, a.cols, steps::ClearIfSet<T>{info, Entries(a)});
}

/// A pivot that names no row swaps none in the copy, and `info` becomes minus the number of one such.
template <class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the step writes to it
void copy_legal_pivots(Worker& worker, Tile<Index> given, Tile<Index> legal, Index* info) {
  for_each_index(worker, given.rows, steps::CopyLegalPivots{given.rows, given.data, legal.data, info});
}

}  // namespace tegula::kernels
