// What a kernel works on: a matrix in the memory of the worker that runs it.
#pragma once

#include <utility>

#include "kernels/core/scalar.hpp"
#include "tegula/types.hpp"

namespace tegula {

/// How a matrix is read from its column-major array. Row-major input, the upper triangle and op(A) all
/// come down to these two flags, so each algorithm is written for one case.
struct Orientation {
  bool transposed = false;
  bool conjugated = false;  ///< never set for real entries

  friend constexpr bool operator==(Orientation, Orientation) = default;
  friend constexpr Orientation operator^(Orientation a, Orientation b) {
    return {a.transposed != b.transposed, a.conjugated != b.conjugated};
  }
};

/// A view that can be turned without touching its entries.
template <class View>
concept Turnable = requires(const View& view) {
  { view.turned(Orientation{}) } -> std::same_as<View>;
};

template <Turnable View>
View transposed(const View& a) {
  return a.turned({.transposed = true});
}

template <Turnable View>
View adjoint(const View& a) {
  return a.turned({.transposed = true, .conjugated = true});
}

template <Turnable View>
View with_op(Op op, const View& a) {
  return a.turned({.transposed = op != Op::none, .conjugated = op == Op::adjoint});
}

constexpr Uplo opposite(Uplo uplo) { return uplo == Uplo::lower ? Uplo::upper : Uplo::lower; }
constexpr Side opposite(Side side) { return side == Side::left ? Side::right : Side::left; }
constexpr Part part_of(Uplo uplo) { return uplo == Uplo::lower ? Part::lower : Part::upper; }

/// Rows or columns, from `begin` to before `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  constexpr Index size() const { return end - begin; }
};

/// Which of the swaps in a list of pivots comes first.
enum class Direction { forward, backward };

template <class T>
struct Tile {
  T* data = nullptr;
  Index rows = 0;  ///< as it is read, not as it is stored
  Index cols = 0;
  Index ld = 1;
  Orientation orientation = {};

  constexpr Index row_stride() const { return orientation.transposed ? ld : 1; }
  constexpr Index col_stride() const { return orientation.transposed ? 1 : ld; }

  /// The stored entry: conjugating it is up to the caller.
  constexpr T& operator()(Index row, Index col) const {
    return data[row * row_stride() + col * col_stride()];
  }

  Tile block(Index row, Index col, Index height, Index width) const {
    return {data + row * row_stride() + col * col_stride(), height, width, ld, orientation};
  }

  Tile turned(Orientation turn) const {
    Tile other = *this;
    other.orientation = orientation ^ Orientation { turn.transposed, turn.conjugated&& is_complex<T> };
    if (turn.transposed) std::swap(other.rows, other.cols);
    return other;
  }

  /// The column-major array itself.
  Tile stored() const { return turned(orientation); }

  /// The triangle of the array that holds `uplo` of this view.
  Uplo stored(Uplo uplo) const { return orientation.transposed ? opposite(uplo) : uplo; }
};

/// The entries of a block that an entrywise kernel visits.
struct Mask {
  Part part = Part::all;
  bool strict = false;         ///< a triangle leaves out the diagonal
  bool real_diagonal = false;  ///< only the real part of the diagonal counts, as in a Hermitian matrix
  Index shift = 0;             ///< (i, j) is on the matrix's diagonal when i - j + shift = 0

  constexpr bool on_diagonal(Index row, Index col) const { return row - col + shift == 0; }

  constexpr bool contains(Index row, Index col) const {
    const Index below = row - col + shift;
    return part == Part::all || (part == Part::lower ? below : -below) >= (strict ? 1 : 0);
  }

  constexpr bool covers(Index rows, Index cols) const {
    return contains(rows - 1, 0) && contains(0, cols - 1);
  }

  constexpr bool misses(Index rows, Index cols) const {
    return !contains(rows - 1, 0) && !contains(0, cols - 1);
  }

  /// The same mask, for the sub-block whose first entry is (row, col).
  constexpr Mask from(Index row, Index col) const { return {part, strict, real_diagonal, shift + row - col}; }

  constexpr Mask turned(Orientation turn) const {
    if (!turn.transposed) return *this;
    const Part flipped = part == Part::lower ? Part::upper : Part::lower;
    return {part == Part::all ? part : flipped, strict, real_diagonal, -shift};
  }
};

/// How the entries of a column add up to one number.
enum class Measure { sum, max, euclidean };

}  // namespace tegula
