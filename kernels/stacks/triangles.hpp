// Triangular systems, by halving the triangle. The leaves substitute, so the solves are backward stable.
#pragma once

#include "kernels/stacks/operands.hpp"

namespace tegula::kernels::stacks {

/// A core's BLAS is faster than the step below, but for the smallest triangles.
inline constexpr int most_substituted_on_a_core = 8;

/// x = L⁻¹ x in one thread. Several rows go together, so that their sums overlap.
template <class N>
TEGULA_STEP void substitute_forward(Plain<N> l, Diag diag, N* x) {
  constexpr int run = 4;
  for (int top = 0; top < l.rows; top += run) {
    N rest[run];
    TEGULA_UNROLL(4)
    for (int r = 0; r < run; ++r) rest[r] = x[top + r];
    TEGULA_UNROLL(4)
    for (int k = 0; k < top; ++k) {
      const N known = x[k];
      TEGULA_UNROLL(4)
      for (int r = 0; r < run; ++r) rest[r] = subtract_product(rest[r], l(top + r, k), known);
    }
    TEGULA_UNROLL(4)
    for (int k = 0; k < run; ++k) {
      if (diag == Diag::non_unit) rest[k] = divided(rest[k], l(top + k, top + k));
      TEGULA_UNROLL(4)
      for (int r = k + 1; r < run; ++r) rest[r] = subtract_product(rest[r], l(top + r, top + k), rest[k]);
      x[top + k] = rest[k];
    }
  }
}

/// B = A⁻¹ B for a leaf, with one thread for each column. In the room, an upper triangle is turned into a
/// lower one, and padded to whole runs.
template <class N, class W>
void substitute(W& w, Uplo uplo, Diag diag, AnyFactor<N> a, Factor<N> b) {
  const int n = b.rows();
  if constexpr (W::is_core) {
    if (n > most_substituted_on_a_core) return w.solve(uplo, diag, a, b);
  }
  const auto padded = static_cast<int>(round_up(n, 4));
  const int width = std::min(b.cols(), sizeof(N) > 8 ? 32 : 64);
  const Staffing staffing{.threads = std::max({width, n, std::min(n * std::max(n, width) / 8, 128)}),
                          .pieces = static_cast<int>(ceil_div(b.cols(), width)),
                          .room = room_for<N>(padded, padded) + room_for<N>(padded, width)};
  w.for_each_crew(staffing, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const Factor<N> triangle = crew(a);
    const int cols = std::min(width, b.cols() - crew.piece * width);
    const Factor<N> own = crew(b).block(0, crew.piece * width, n, cols);
    const Plain<N> l = crew.template take<N>(padded, padded);
    const Plain<N> x = crew.template take<N>(padded, cols);
    const auto place = [&](int i) { return uplo == Uplo::lower ? i : n - 1 - i; };
    Patch{0, 0, padded, padded, a.is_adjoint}.fill(crew, l, [&](int i, int j) {
      return i < n && j <= i ? triangle(place(i), place(j)) : from_real<N>(i == j ? 1 : 0);
    });
    Patch{0, 0, padded, cols, b.is_adjoint}.fill(
        crew, x, [&](int i, int j) { return i < n ? own(place(i), j) : zero<N>(); });
    crew.sync();
    crew.for_rows(0, cols, [&](int j) { substitute_forward(l, diag, x.column(j)); });
    crew.sync();
    Patch{0, 0, own.stored.rows, own.stored.cols, false}.fill(
        crew, own.stored, [&](int i, int j) { return b.is_adjoint ? conj(x(place(j), i)) : x(place(i), j); });
  });
}

/// B = A⁻¹ B.
template <class N, class W>
void trsm(W& w, Uplo uplo, Diag diag, AnyFactor<N> a, Plain<N> b) {
  const int n = b.rows;
  if (n == 0 || b.cols == 0) return;
  if (n <= leaf) return substitute(w, uplo, diag, a, Factor<N>(b));
  const int half = half_of(n);
  const bool is_lower = uplo == Uplo::lower;
  const int first = is_lower ? 0 : half;
  const int second = is_lower ? half : 0;
  const Plain<N> known = b.block(first, 0, is_lower ? half : n - half, b.cols);
  const Plain<N> rest = b.block(second, 0, n - known.rows, b.cols);
  trsm(w, uplo, diag, a.block(first, first, known.rows, known.rows), known);
  gemm(w, -1, a.block(second, first, rest.rows, known.rows), known, 1, rest);
  trsm(w, uplo, diag, a.block(second, second, rest.rows, rest.rows), rest);
}

/// Reports the first zero on the diagonal.
template <class N, class W>
void check_diagonal(W& w, Plain<N> a) {
  w.for_each_crew({.threads = a.cols}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const Plain<N> own = crew(a);
    const int first = first_where(crew, 0, a.cols, [&](int i) { return is_zero(own(i, i)); });
    if (crew.rank == 0 && first < a.cols) crew.report(first + 1);
  });
}

/// A = alpha A, which is zero for alpha = 0 whatever A holds.
template <class N, class W>
void scale(W& w, N alpha, Plain<N> a) {
  for_each_patch(w, a.rows, a.cols, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const Plain<N> own = crew(a);
    patch.fill(crew, own, [&](int i, int j) { return is_zero(alpha) ? alpha : alpha * own(i, j); });
  });
}

template <class N, class W>
void trsm(W& w, const Request& request, const Operand& a, const Operand& b) {
  // X op(A) = B is op(A)ᵀ Xᵀ = Bᵀ.
  const Orientation turn{.transposed = request.side == Side::right};
  const Operand triangle = with_op(request.op, a).turned(turn);
  const Uplo uplo = triangle.orientation.transposed ? opposite(request.uplo) : request.uplo;
  const Plain<N> x = load<N>(w, b.turned(turn));
  ScalarOf<N> alpha{static_cast<RealOf<N>>(request.alpha.real())};
  if constexpr (!std::floating_point<N>) alpha.imag(static_cast<RealOf<N>>(request.alpha.imag()));
  if (request.alpha != 1.0) scale(w, number(alpha), x);
  if (request.alpha != 0.0) trsm(w, uplo, request.diag, load<N>(w, triangle, part_of(uplo), 1), x);
  store(w, x, b.turned(turn), If::ever);
}

}  // namespace tegula::kernels::stacks
