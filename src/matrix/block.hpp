// A matrix as the algorithms see it: a rectangle of a tiled array, perhaps transposed or conjugated.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/core/tile.hpp"
#include "src/runtime/graph/storage.hpp"

namespace tegula {

/// Where a block's rows or columns are cut: wherever origin + index is a multiple of `spacing`.
struct Cuts {
  Index origin = 0;
  Index spacing = 1;

  Index after(Index index) const { return round_up(origin + index + 1, spacing) - origin; }
};

/// The range, cut wherever any of the operands is.
template <std::same_as<Cuts>... Each>
std::vector<Range> pieces(Range range, Each... cuts) {
  std::vector<Range> all;
  for (Index begin = range.begin; begin < range.end; begin = all.back().end) {
    all.push_back({begin, std::min({range.end, cuts.after(begin)...})});
  }
  return all;
}

inline std::vector<Range> reversed(std::vector<Range> ranges) {
  std::reverse(ranges.begin(), ranges.end());
  return ranges;
}

template <class T>
class Block {
 public:
  explicit Block(runtime::Storage& storage)
      : storage_(&storage), region_{0, 0, storage.array().extent.rows, storage.array().extent.cols} {}

  Index rows() const { return orientation_.transposed ? region_.cols : region_.rows; }
  Index cols() const { return orientation_.transposed ? region_.rows : region_.cols; }
  Range all_rows() const { return {0, rows()}; }
  Range all_cols() const { return {0, cols()}; }

  Block operator()(Range down, Range across) const {
    if (orientation_.transposed) std::swap(down, across);
    Block part = *this;
    part.region_ = {region_.row + down.begin, region_.col + across.begin, down.size(), across.size()};
    return part;
  }

  /// Whole rows, as of a vector.
  Block operator()(Range down) const { return (*this)(down, all_cols()); }

  Block turned(Orientation turn) const {
    Block other = *this;
    other.orientation_ = orientation_ ^ Orientation { turn.transposed, turn.conjugated&& is_complex<T> };
    return other;
  }

  /// Where the rows, and the columns, must be cut into tasks.
  Cuts down() const { return orientation_.transposed ? stored_across() : stored_down(); }
  Cuts across() const { return orientation_.transposed ? stored_down() : stored_across(); }

  /// The columns in blocks of the tile size: the steps of a blocked algorithm.
  std::vector<Range> steps(Range columns) const { return pieces(columns, Cuts{across().origin, step()}); }
  std::vector<Range> steps() const { return steps(all_cols()); }
  Index step() const { return storage_->tiling().step; }

  /// The columns in runs of whole steps, each of which fits on the GPUs with this part of its entries.
  std::vector<Range> slabs(Part part) const {
    const std::optional<Index> resident = storage_->tiling().resident;
    if (!resident) return {all_cols()};
    std::vector<Range> all;
    for (const Range k : steps()) {
      const Range wider{all.empty() ? 0 : all.back().begin, k.end};
      const Index height = part == Part::lower ? rows() - wider.begin : rows();
      if (all.empty() || height * wider.size() > *resident) all.push_back(k);
      all.back().end = k.end;
    }
    return all;
  }

  runtime::Storage& storage() const { return *storage_; }
  runtime::Region region() const { return region_; }
  Orientation orientation() const { return orientation_; }

 private:
  Cuts stored_down() const { return {region_.row, storage_->tiling().task.rows}; }
  Cuts stored_across() const { return {region_.col, storage_->tiling().task.cols}; }

  runtime::Storage* storage_;
  runtime::Region region_;
  Orientation orientation_;
};

/// A Hermitian matrix, or its Cholesky factor, with its entries in the lower triangle.
template <class T>
Block<T> as_lower(Uplo uplo, Block<T> a) {
  return uplo == Uplo::lower ? a : adjoint(a);
}

}  // namespace tegula
