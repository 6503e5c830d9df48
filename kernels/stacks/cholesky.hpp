// Cholesky's factorization, by halving the columns, and what is solved with it. An upper triangle is taken as
// its adjoint.
#pragma once

#include "kernels/stacks/triangles.hpp"

namespace tegula::kernels::stacks {

inline Operand as_lower(Uplo uplo, const Operand& a) { return uplo == Uplo::lower ? a : tegula::adjoint(a); }

/// Factors a square, column by column. Returns the first column whose pivot is not positive, from 1, or 0.
template <class Crew, class N>
TEGULA_STEP int potf2(Crew& crew, Plain<N> a) {
  for (int j = 0; j < a.cols; ++j) {
    subtract_earlier_columns(crew, a, j, [&](int k) { return conj(a(j, k)); });
    crew.sync();
    const RealOf<N> pivot = real_part(a(j, j));
    crew.sync();
    if (!(pivot > 0)) return j + 1;
    const N root = from_real<N>(std::sqrt(pivot));
    crew.for_rows(j, a.rows, [&](int i) { a(i, j) = i == j ? root : divided(a(i, j), root); });
    crew.sync();
  }
  return 0;
}

/// The columns of L, from those of A on and below the diagonal. What is above it is spoilt. The first has the
/// number `origin`.
template <class N, class W>
void potrf(W& w, Plain<N> a, int origin = 0) {
  const int n = a.cols;
  if (n > leaf) {
    const int half = half_of(n);
    const Plain<N> below = a.block(half, 0, a.rows - half, half);
    potrf(w, a.columns(0, half), origin);
    update_lower(w, below, below, a.from(half, half));
    return potrf(w, a.from(half, half), origin + half);
  }
  w.for_each_crew({.threads = std::max(n, n * n / 8), .room = room_for<N>(n, n) + line_room<N>},
                  [=] TEGULA_STEP(CrewOf<W> & crew) {
                    const Plain<N> square = crew(a).top(n);
                    const Plain<N> near = crew.template take<N>(n, n);
                    copy(crew, square, near);
                    crew.sync();
                    const int failed = potf2(crew, near);
                    copy(crew, near, square);
                    if (crew.rank == 0 && failed > 0) crew.report(origin + failed);
                  });
  if (a.rows > n) substitute(w, Uplo::lower, Diag::non_unit, a.top(n), adjoint(a.from(n, 0)));
}

/// B = (L Lᴴ)⁻¹ B
template <class N, class W>
void potrs(W& w, Plain<N> l, Plain<N> b) {
  trsm(w, Uplo::lower, Diag::non_unit, l, b);
  trsm(w, Uplo::upper, Diag::non_unit, adjoint(l), b);
}

/// Factors A unless it `is_factored`, and solves for B, which may be absent.
template <class N, class W>
void posv(W& w, const Operand& a, bool is_factored, const Operand& b) {
  const Plain<N> l = load<N>(w, a, Part::lower, 1, !is_factored);
  if (!is_factored) {
    potrf(w, l);
    store(w, l, a, If::ever, Part::lower);
  }
  const Plain<N> x = load<N>(w, b);
  potrs(w, l, x);
  store(w, x, b, If::successful);
}

/// Makes the diagonal real, as that of a Hermitian matrix is but for rounding.
template <class N, class W>
void make_diagonal_real(W& w, Plain<N> a) {
  w.for_each_crew({.threads = a.cols}, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const Plain<N> own = crew(a);
    crew.for_rows(0, a.cols, [&](int i) { own(i, i) = from_real<N>(real_part(own(i, i))); });
  });
}

template <class N, class W>
void potri(W& w, const Operand& a) {
  const Plain<N> l = load<N>(w, a, Part::lower, 1);
  const Plain<N> inverse = identity<N>(w, l.rows, l.cols);
  check_diagonal(w, l);
  potrs(w, l, inverse);
  if constexpr (!std::floating_point<N>) make_diagonal_real(w, inverse);
  store(w, inverse, a, If::successful, Part::lower);
}

}  // namespace tegula::kernels::stacks
