// A product of reflectors as I - V T Vᴴ.
#pragma once

#include "kernels/blas.hpp"

namespace tegula::kernels {

/// Writes V out from where it is stored under `mask`, a strict triangle, with ones on the mask's diagonal.
template <Scalar T, class Worker>
void expand_reflectors(Worker& worker, Mask mask, Tile<T> stored, Tile<T> v) {
  copy(worker, mask, T{1}, stored, v);
  const Mask rest{.part = mask.part == Part::lower ? Part::upper : Part::lower, .shift = mask.shift};
  // Only a square of V has anything else.
  const Index first = std::max<Index>(0, -mask.shift);
  fill(worker, rest.from(first, 0), T{0}, T{1}, v.block(first, 0, std::min(v.rows - first, v.cols), v.cols));
}

/// P = Vᴴ C. A GPU's gemm adds all rows in one chain. Where the terms are alike, as with a matrix of ones,
/// the rounding errors of that chain share their sign, and Q would lose orthogonality in proportion to its
/// order. So the rows go in runs. A core's BLAS blocks them by itself.
template <Scalar T, class Worker>
void project(Worker& worker, Tile<T> v, Tile<T> c, Tile<T> p) {
  static const Index tune = getenv("RUN") ? atoi(getenv("RUN")) : 16;
  const auto balanced = static_cast<Index>(tune * std::sqrt(static_cast<double>(v.rows)));
  const Index runs = std::same_as<Worker, Cpu> ? 1 : ceil_div(v.rows, std::max<Index>(balanced, 128 * tune));
  const Index run = round_up(ceil_div(v.rows, runs), 64);
  for (Index top = 0; top < v.rows; top += run) {
    const Index rows = std::min(run, v.rows - top);
    gemm(worker, T{1}, adjoint(v.block(top, 0, rows, v.cols)), c.block(top, 0, rows, c.cols),
         top == 0 ? T{0} : T{1}, p);
  }
}

/// T = (I + diag(tau) striu(Vᴴ V))⁻¹ diag(tau), which holds also where a tau is zero. It takes two squares of
/// scratch.
template <Scalar T, class Worker>
void larft(Worker& worker, Tile<T> v, Tile<T> tau, Tile<T> t) {
  const Index k = v.cols;
  const Tile<T> gram = scratch<T>(worker, k, k, t.orientation);
  const Tile<T> scaled = scratch<T>(worker, k, k, t.orientation);
  const Tile<T> diagonal{t.data, k, 1, t.ld + 1, {true, t.orientation.conjugated}};
  fill(worker, {}, T{0}, T{0}, t);
  copy(worker, {}, T{1}, tau, diagonal);
  project(worker, v, v, gram);
  gemm(worker, T{1}, t, gram, T{0}, scaled);
  trsm(worker, Uplo::upper, Diag::unit, scaled, t);
}

/// C = (I - V T Vᴴ) C, where V and T are turned as C is or by its hermitian_turn. It takes twice T's rows of
/// C as scratch.
template <Scalar T, class Worker>
void larfb(Worker& worker, Tile<T> v, Tile<T> t, Tile<T> c) {
  const Tile<T> projected = scratch<T>(worker, v.cols, c.cols, c.orientation);
  const Tile<T> weighted = scratch<T>(worker, v.cols, c.cols, c.orientation);
  project(worker, v, c, projected);
  gemm(worker, T{1}, t, projected, T{0}, weighted);
  gemm(worker, T{-1}, v, weighted, T{1}, c);
}

}  // namespace tegula::kernels
