// Arguments for a routine, laid out as a caller's arrays are, with junk wherever the routine must not look.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "testing/support/buffer.hpp"
#include "testing/support/dense.hpp"

namespace tegula::test {

struct Placement {
  Memory memory = Memory::pageable;
  int device = 0;
  Layout layout = Layout::column_major;
  Index padding = 0;  ///< entries after each column, or row; for pivots, after the last one
  Index offset = 0;   ///< entries before the matrix, which spoil its alignment
  /// NaN shows a use of the junk. A finite value also shows one that a comparison would hide.
  bool junk_is_nan = true;
  std::optional<Index> tile = {};  ///< for the tile matrix
};

class PlacedMatrix {
 public:
  /// Stores a part of `values`, without the diagonal for Diag::unit.
  PlacedMatrix(Precision precision, const Dense& values, const Placement& placement = {},
               Part part = Part::all, Diag diag = Diag::non_unit);

  /// The stored part, with zeros elsewhere. The test fails if a byte outside that part has changed.
  Dense read() const { return read(rows_, cols_); }
  /// The same for a leading block, outside of which nothing may have changed.
  Dense read(Index rows, Index cols) const;
  /// Replaces the stored part.
  void write(const Dense& values);
  /// Whether every byte is as it was last written.
  bool unchanged() const { return buffer_.read() == written_; }
  const Buffer& buffer() const { return buffer_; }

  template <Scalar T>
  MatrixView<T> view() {
    return {reinterpret_cast<T*>(buffer_.data()) + placement_.offset, rows_, cols_, ld_, placement_.layout};
  }
  template <Scalar T>
  MatrixView<const T> view() const {
    return const_cast<PlacedMatrix*>(this)->view<T>();
  }
  template <Scalar T>
  TileMatrix<T> tiles() {
    return TileMatrix<T>(view<T>(), placement_.tile);
  }
  template <Scalar T>
  TileMatrix<T> tiles() const {
    return TileMatrix<T>(view<T>(), placement_.tile);
  }

 private:
  /// Calls visit(row, col, place in the buffer) for each stored entry.
  template <class Visit>
  void for_each_stored(const Visit& visit) const;

  Precision precision_;
  Placement placement_;
  Part part_;
  Diag diag_;
  Index rows_;
  Index cols_;
  Index ld_ = 1;
  std::vector<std::byte> written_;
  Buffer buffer_;
};

/// The same for a span, whose entries are real in every precision if `AlwaysReal` says so.
template <bool AlwaysReal>
class Column {
 public:
  template <Scalar T>
  using Entry = std::conditional_t<AlwaysReal, Real<T>, T>;

  Column(Precision precision, const Dense& values, const Placement& placement = {})
      : operand_(AlwaysReal ? real_part(precision) : precision, values, contiguous(placement)) {}

  /// The test fails if an entry after the first `count` has changed.
  Dense read(Index count) const { return operand_.read(count, 1); }
  bool unchanged() const { return operand_.unchanged(); }
  const Buffer& buffer() const { return operand_.buffer(); }

  template <Scalar T>
  std::span<Entry<T>> view() {
    const MatrixView<Entry<T>> column = operand_.view<Entry<T>>();
    return {column.data(), static_cast<std::size_t>(column.rows())};
  }
  template <Scalar T>
  std::span<const Entry<T>> view() const {
    return const_cast<Column*>(this)->view<T>();
  }
  template <Scalar T>
  TileMatrix<Entry<T>> tiles() {
    return operand_.tiles<Entry<T>>();
  }
  template <Scalar T>
  TileMatrix<Entry<T>> tiles() const {
    return operand_.tiles<Entry<T>>();
  }

 private:
  static Placement contiguous(Placement placement) {
    placement.layout = Layout::column_major;
    return placement;
  }

  PlacedMatrix operand_;
};

using Reals = Column<true>;
using Scalars = Column<false>;

/// The same for pivots. The template parameters only let generic code treat it as an PlacedMatrix.
class Pivots {
 public:
  explicit Pivots(std::vector<Index> values, const Placement& placement = {});
  /// Room for a routine's pivots, holding illegal ones.
  explicit Pivots(Index count, const Placement& placement = {});

  /// The test fails if an entry after the pivots has changed.
  std::vector<Index> read() const;
  bool unchanged() const { return all() == written_; }
  const Buffer& buffer() const { return buffer_; }

  template <class = void>
  std::span<Index> view() {
    return {data(), written_.size()};
  }
  template <class = void>
  std::span<const Index> view() const {
    return {data(), written_.size()};
  }
  template <class = void>
  TilePivots tiles() {
    return TilePivots(view(), placement_.tile);
  }
  template <class = void>
  TilePivots tiles() const {
    return TilePivots(MatrixView<const Index>(data(), std::ssize(written_), 1), placement_.tile);
  }

 private:
  Index* data() const { return reinterpret_cast<Index*>(buffer_.data()); }
  std::vector<Index> all() const;

  Placement placement_;
  std::size_t count_;
  std::vector<Index> written_;
  Buffer buffer_;
};

}  // namespace tegula::test
