// LU with partial pivoting of a tall panel, by halving its columns, so that most of the work is gemm.
#pragma once

#include "kernels/core/blas.hpp"

namespace tegula::kernels {

template <Scalar T, class Worker>
void getrf(Worker& worker, Tile<T> a, Index* pivots, Index origin, Index* info) {
  void* const workspace = getf2_workspace(worker);

  // Factors the columns from `first` to before `last`, and swaps whole rows of the panel.
  const auto factor = [&](const auto& self, Index first, Index last) -> void {
    const Index height = a.rows - first;
    const Index width = last - first;
    const Index leaf = getf2_width<T>(worker, height);
    if (width <= leaf) {
      getf2(worker, a.block(first, first, height, width), pivots + first, origin + first, info, workspace);
      laswp(worker, Direction::forward, a.block(first, 0, height, a.cols), pivots + first, width,
            origin + first);
      return;
    }
    const Index left = round_up(width / 2, leaf);
    const Index middle = first + left;
    const Tile<T> u = a.block(first, middle, left, last - middle);
    self(self, first, middle);
    trsm(worker, Uplo::lower, Diag::unit, a.block(first, first, left, left), u);
    gemm(worker, T{-1}, a.block(middle, first, a.rows - middle, left), u, T{1},
         a.block(middle, middle, a.rows - middle, last - middle));
    self(self, middle, last);
  };
  factor(factor, 0, a.cols);
}

}  // namespace tegula::kernels
