// The first stage of a two-stage reduction, from a full matrix to a band, one panel of columns at a time.
//
// A panel's own update is too narrow to run fast, so the updates of several panels wait as columns of two
// tall matrices L and R, and the true matrix is A - L Rᴴ. A panel's reflectors are I - V T Vᴴ, and U = V T.
// The update of a Hermitian matrix is V Wᴴ + W Vᴴ, which adds the columns V W to L and W V to R. An update
// from one side is V Wᴴ, which adds V to L and W to R.
#pragma once

#include "kernels/panels/block_reflector.hpp"
#include "kernels/panels/householder.hpp"

namespace tegula::kernels {

/// Updates the panel A by the `earlier` columns of L and R, and factors as many of its last rows as U has.
/// Writes U, and V as the next columns of L.
template <Scalar T, class Worker>
void factor_panel(Worker& worker, Index earlier, Tile<T> a, T* tau, Tile<T> l, Tile<T> r, Tile<T> u) {
  const Index b = a.cols;
  const Index top = a.rows - u.rows;
  if (earlier > 0)
    gemm(worker, T{-1}, l.block(0, 0, a.rows, earlier), adjoint(r.block(0, 0, b, earlier)), T{1}, a);
  const Tile<T> below = a.block(top, 0, u.rows, b);
  const Tile<T> v = l.block(top, earlier, u.rows, b);
  const Tile<T> t = scratch<T>(worker, b, b);
  geqrt(worker, below, tau, t);
  expand_reflectors(worker, {.part = Part::lower, .strict = true}, below, v);
  gemm(worker, T{1}, v, t, T{0}, u);
}

/// Completes a Hermitian matrix's panel in the last columns of L and R, from Y = A U: W = X - V (Uᴴ X) / 2,
/// where X = (A - L Rᴴ) U.
template <Scalar T, class Worker>
void complete_panel(Worker& worker, Tile<T> u, Tile<T> y, Tile<T> l, Tile<T> r) {
  const Index m = u.rows;
  const Index b = u.cols;
  const Index earlier = l.cols - 2 * b;
  const Tile<T> v = l.block(0, earlier, m, b);
  const Tile<T> w = l.block(0, earlier + b, m, b);
  const Tile<T> small = scratch<T>(worker, earlier + b, b);
  copy(worker, {}, T{1}, y, w);
  if (earlier > 0) {
    gemm(worker, T{1}, adjoint(r.block(0, 0, m, earlier)), u, T{0}, small.block(0, 0, earlier, b));
    gemm(worker, T{-1}, l.block(0, 0, m, earlier), small.block(0, 0, earlier, b), T{1}, w);
  }
  gemm(worker, T{1}, adjoint(u), w, T{0}, small.block(0, 0, b, b));
  gemm(worker, T{-0.5}, v, small.block(0, 0, b, b), T{1}, w);
  copy(worker, {}, T{1}, w, r.block(0, earlier, m, b));
  copy(worker, {}, T{1}, v, r.block(0, earlier + b, m, b));
}

/// Completes a panel whose reflectors act from the left only: R's last columns become W = (A - L Rᴴ)ᴴ U. Y
/// holds Aᴴ U, perhaps as several terms side by side.
template <Scalar T, class Worker>
void complete_side(Worker& worker, Tile<T> u, Tile<T> y, Tile<T> l, Tile<T> r) {
  const Index b = u.cols;
  const Index earlier = l.cols - b;
  const Tile<T> w = r.block(0, earlier, r.rows, b);
  sum_blocks(worker, y, w);
  if (earlier == 0) return;
  const Tile<T> small = scratch<T>(worker, earlier, b);
  gemm(worker, T{1}, adjoint(l.block(0, 0, l.rows, earlier)), u, T{0}, small);
  gemm(worker, T{-1}, r.block(0, 0, r.rows, earlier), small, T{1}, w);
}

/// A -= L Rᴴ in the lower triangle, and in small squares along the diagonal. Halving gives large products,
/// which run faster than herk.
template <Scalar T, class Worker>
void update_lower(Worker& worker, Tile<T> l, Tile<T> r, Tile<T> a) {
  const Index n = a.rows;
  const Index k = l.cols;
  // A square on the diagonal is updated whole, which wastes half of its work. A GPU needs large ones to be
  // busy.
  constexpr Index square = std::same_as<Worker, Cpu> ? 128 : 1536;
  constexpr Index alignment = square / 12;
  if (n <= square) return gemm(worker, T{-1}, l, adjoint(r), T{1}, a);
  const Index half = round_up(n / 2, alignment);
  update_lower(worker, l.block(0, 0, half, k), r.block(0, 0, half, k), a.block(0, 0, half, half));
  gemm(worker, T{-1}, l.block(half, 0, n - half, k), adjoint(r.block(0, 0, half, k)), T{1},
       a.block(half, 0, n - half, half));
  update_lower(worker, l.block(half, 0, n - half, k), r.block(half, 0, n - half, k),
               a.block(half, half, n - half, n - half));
}

/// A -= L Rᴴ for some columns of a Hermitian matrix, whose diagonal begins at row `diagonal`. `part` says
/// whether the matrix holds only its lower triangle, or both.
template <Scalar T, class Worker>
void update_trailing(Worker& worker, Part part, Index diagonal, Tile<T> l, Tile<T> r, Tile<T> a) {
  const auto update_rows = [&](Index first, Index count) {
    if (count == 0) return;
    gemm(worker, T{-1}, l.block(first, 0, count, l.cols), adjoint(r), T{1}, a.block(first, 0, count, a.cols));
  };
  const Tile<T> square = a.block(diagonal, 0, a.cols, a.cols);
  update_lower(worker, l.block(diagonal, 0, a.cols, l.cols), r, square);
  update_rows(diagonal + a.cols, a.rows - diagonal - a.cols);
  if (part == Part::lower) return;
  update_rows(0, diagonal);
  copy(worker, {.part = Part::upper, .strict = true}, T{1}, adjoint(square), square);
}

}  // namespace tegula::kernels
