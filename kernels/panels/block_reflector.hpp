// A product of reflectors as I - V T Vᴴ.
#pragma once

#include <cmath>

#include "kernels/core/blas.hpp"
#include "kernels/entrywise/rearrange.hpp"

namespace tegula::kernels {

/// Writes V out from where it is stored under `mask`, a strict triangle, with ones on the mask's diagonal.
template <Scalar T, class Worker>
void expand_reflectors(Worker& worker, Mask mask, Tile<T> stored, Tile<T> v) {
  copy(worker, mask, T{1}, stored, v);
  const Mask rest{.part = mask.part == Part::lower ? Part::upper : Part::lower, .shift = mask.shift};
  // The ones and zeros lie within one square of V.
  const Index first = std::max<Index>(0, -mask.shift);
  fill(worker, rest.from(first, 0), T{0}, T{1}, v.block(first, 0, std::min(v.rows - first, v.cols), v.cols));
}

// In a product Vᴴ C, gemm adds the terms of many rows one after the other, and on a GPU those of all rows.
// Where the terms are alike, as with a matrix of ones, the rounding errors of that sum share their sign, and
// Q would lose more orthogonality the larger it is. So runs of rows are summed apart, and then added.

/// P = Vᴴ C, in runs of about `longest` rows at most.
template <Scalar T, class Worker>
void project(Worker& worker, Index longest, Tile<T> v, Tile<T> c, Tile<T> p) {
  constexpr Index alignment = 64;  // so that every run starts at an address as good for gemm as the first
  const Index runs = ceil_div(v.rows, longest);
  const Index run = round_up(ceil_div(v.rows, runs), alignment);
  for (Index top = 0; top < v.rows; top += run) {
    const Index rows = std::min(run, v.rows - top);
    gemm(worker, T{1}, adjoint(v.block(top, 0, rows, v.cols)), c.block(top, 0, rows, c.cols),
         top == 0 ? T{0} : T{1}, p);
  }
}

/// The most squares that gram_matrix sums into. Together they are never larger than V.
constexpr Index gram_sums(Index rows, Index cols) { return std::min<Index>(rows / cols, 8); }

/// G = Vᴴ V. Its runs are the shortest: where the terms are alike, V's columns are nearly the same too, and
/// the errors of G add up in T.
template <Scalar T, class Worker>
void gram_matrix(Worker& worker, Tile<T> v, Tile<T> gram) {
  constexpr Index tall =
      2048;  // the bound on Q's error grows with the rows, so longer runs will do from here
  const Index run = v.rows > tall ? 256 : 128;
  if constexpr (std::same_as<Worker, Cuda>) {
    // One run would leave most of the GPU idle, so several go at once, each into a sum of its own.
    const Index sums = std::min(gram_sums(v.rows, v.cols), v.rows / run);
    if (sums > 1) {
      const Tile<T> terms = scratch<T>(worker, v.cols, sums * v.cols, gram.orientation);
      add_gram_runs(worker, run, v.stored(), terms.stored());
      return sum_blocks(worker, terms, gram);
    }
  }
  project(worker, run, v, v, gram);
}

/// T = (I + diag(tau) striu(Vᴴ V))⁻¹ diag(tau), which holds also where a tau is zero. It takes 2 + gram_sums
/// squares of scratch.
template <Scalar T, class Worker>
void larft(Worker& worker, Tile<T> v, Tile<T> tau, Tile<T> t) {
  const Index k = v.cols;
  const Tile<T> gram = scratch<T>(worker, k, k, t.orientation);
  const Tile<T> scaled = scratch<T>(worker, k, k, t.orientation);
  const Tile<T> diagonal{t.data, k, 1, t.ld + 1, {true, t.orientation.conjugated}};
  fill(worker, {}, T{0}, T{0}, t);
  copy(worker, {}, T{1}, tau, diagonal);
  gram_matrix(worker, v, gram);
  gemm(worker, T{1}, t, gram, T{0}, scaled);
  trsm(worker, Uplo::upper, Diag::unit, scaled, t);
}

/// Writes out V and T of the reflectors that are stored under the mask.
template <Scalar T, class Worker>
void form_block_reflector(Worker& worker, Mask mask, Tile<T> stored, Tile<T> tau, Tile<T> v, Tile<T> t) {
  expand_reflectors(worker, mask, stored, v);
  larft(worker, v, tau, t);
}

/// C = (I - V T Vᴴ) C, where V and T are turned as C is or by its hermitian_turn. It takes twice T's rows of
/// C as scratch. A factorization's own updates need no runs: their errors do not reach Q.
template <Scalar T, class Worker>
void larfb(Worker& worker, Tile<T> v, Tile<T> t, Tile<T> c, bool in_runs = false) {
  const Tile<T> projected = scratch<T>(worker, v.cols, c.cols, c.orientation);
  const Tile<T> weighted = scratch<T>(worker, v.cols, c.cols, c.orientation);
  // With runs of this length, ‖Qᴴ Q - I‖₁ stays below about 5 n ε at any order.
  const Index run = std::max<Index>(512, std::lround(14 * std::sqrt(v.rows)));
  project(worker, in_runs ? run : v.rows, v, c, projected);
  gemm(worker, T{1}, t, projected, T{0}, weighted);
  gemm(worker, T{-1}, v, weighted, T{1}, c);
}

}  // namespace tegula::kernels
