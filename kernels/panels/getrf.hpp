// LU with partial pivoting of a tall panel, by halving its columns, so that most of the work is gemm.
#pragma once

#include "kernels/core/blas.hpp"
#include "kernels/panels/laswp.hpp"

namespace tegula::kernels {

/// LU with partial pivoting of a few columns. The rows stay in their places: laswp then puts the factors in
/// order.
template <Scalar T>
void getf2(Cpu& worker, Tile<T> a, Index* pivots, Index origin, Index* info, void* workspace);
template <Scalar T>
void getf2(Cuda& worker, Tile<T> a, Index* pivots, Index origin, Index* info, void* workspace);

/// The most columns of this height that getf2 takes.
template <Scalar T>
Index getf2_width(Cpu& worker, Index rows);
template <Scalar T>
Index getf2_width(Cuda& worker, Index rows);

/// Takes a workspace out of the scratch, which serves all calls of getf2 on one panel.
void* getf2_workspace(Cpu& worker);
void* getf2_workspace(Cuda& worker);
inline constexpr Index getf2_workspace_bytes = Index{44} << 10;

/// A = P L U. Reports the first zero pivot as check_diagonal does, and the pivots count in the same way.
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
