// The kernels of the blocked factorization with Bunch and Kaufman's pivoting: a panel, and its update.
#pragma once

#include "kernels/core/blas.hpp"
#include "kernels/indefinite/form.hpp"

namespace tegula::kernels {

/// The most columns of the L and W that lasyf makes.
inline constexpr int lasyf_most_columns = 128;

/// A panel, and where it lies in the matrix.
struct PanelPlace {
  indefinite::Form form;
  Index done;   ///< columns of the earlier panels
  Index width;  ///< less than the columns of L
};

template <Scalar T>
struct PanelOperands {
  Tile<T> a;         ///< all that earlier panels have left, since a pivot may come from anywhere in it
  Tile<T> l;         ///< as tall as A. The rest of A is left to be updated by − L Wᵀ.
  Tile<T> w;         ///< like L
  Tile<T> original;  ///< like L, for work
  /// Of the panel's columns and, if there is one, of the next. If a 2 × 2 pivot reaches into that column, it
  /// is factored too. Otherwise its entry becomes 0, which tells the next panel.
  Tile<Index> pivots;
  Index* info;  ///< keeps the first column that is zero, or has NaN on the diagonal
};

/// Factors a panel, and makes its interchanges in the rest of A.
template <Scalar T>
void lasyf(Cpu& worker, PanelPlace place, const PanelOperands<T>& operands);
template <Scalar T>
void lasyf(Cuda& worker, PanelPlace place, const PanelOperands<T>& operands);

/// Columns that the search for pivots keeps: the two of this step, and the two of the last.
inline constexpr int lasyf_kept_columns = 4;
/// Where a GPU's thread blocks meet.
inline constexpr Index lasyf_board_bytes = Index{9} << 10;

template <Scalar T>
constexpr Index lasyf_scratch_bytes(Index rows) {
  return scratch_bytes<T>(rows, lasyf_kept_columns) + scratch_bytes<int>(rows, 1) + lasyf_board_bytes;
}

/// Squares on the diagonal up to this size are updated whole in a copy, which wastes half of their work.
inline constexpr Index gemmt_square = 64;

/// C = C − L Wᵀ in the lower triangle, by halving it. Nothing is conjugated.
template <Scalar T, class Worker>
void gemmt(Worker& worker, Tile<T> l, Tile<T> w, Tile<T> c) {
  const Index side = std::min(c.rows, gemmt_square);
  const Tile<T> room = scratch<T>(worker, side, side, c.orientation);
  fill(worker, {}, T{0}, T{0}, room);
  const auto subtract = [&](Range i, Range j, Tile<T> part) {
    gemm(worker, T{-1}, l.block(i.begin, 0, i.size(), l.cols),
         transposed(w.block(j.begin, 0, j.size(), w.cols)), T{1}, part);
  };
  const auto update = [&](const auto& self, Range k) -> void {
    if (k.size() <= side) {
      const Tile<T> square = c.block(k.begin, k.begin, k.size(), k.size());
      const Tile<T> whole = room.block(0, 0, k.size(), k.size());
      copy(worker, {.part = Part::lower}, T{1}, square, whole);
      subtract(k, k, whole);
      copy(worker, {.part = Part::lower}, T{1}, whole, square);
      return;
    }
    const Range left{k.begin, k.begin + round_up(k.size() / 2, side)};
    const Range right{left.end, k.end};
    self(self, left);
    subtract(right, left, c.block(right.begin, left.begin, right.size(), left.size()));
    self(self, right);
  };
  update(update, {0, c.rows});
}

/// The same for a plain L and W.
template <Scalar T>
void gemmt(Cuda& worker, Tile<T> l, Tile<T> w, Tile<T> c);

}  // namespace tegula::kernels
