// Householder QR, by halving the columns. Each column is scaled by a power of two first, which changes
// nothing in the reflectors.
#pragma once

#include "kernels/stacks/reflectors.hpp"

namespace tegula::kernels::stacks {

/// Factors the first `steps` columns one by one, and updates the others.
template <class Crew, class N>
TEGULA_STEP void geqr2(Crew& crew, Plain<N> a, int steps, N* tau) {
  for (int k = 0; k < steps; ++k) {
    N* const x = a.column(k);
    const Reflector<N> h = make_reflector(crew, x, k, a.rows);
    crew.for_rows(k + 1, a.rows, [&](int i) { x[i] = h.of_tail(x[i]); });
    crew.sync();
    if (crew.rank == 0) {
      x[k] = from_real<N>(h.beta);
      tau[k] = h.tau;
    }
    crew.for_columns(a.cols - k - 1, [&](auto& group, int j) {
      reflect(group, conj(h.tau), x, k, a.rows, a.column(k + 1 + j));
    });
    crew.sync();
  }
}

template <class N, class W>
void geqrf(W& w, Plain<N> a, N* tau) {
  const int steps = std::min(a.rows, a.cols);
  const int width = w.is_gpu() ? leaf : 8;
  if (a.cols > width) {
    const int half = std::min(steps, half_of(a.cols, width));
    geqrf(w, a.columns(0, half), tau);
    apply_q(w, Reflectors<N>{a.columns(0, half), tau}, true, a.from(0, half));
    if (half < steps) geqrf(w, a.from(half, half), tau + half);
    return;
  }
  const Index room = w.room_if_any(room_for<N>(a.rows, a.cols));
  const auto threads = static_cast<int>(std::clamp<Index>(Index{a.rows} * a.cols / 8, 1, 8192));
  w.for_each_crew({.threads = threads, .room = room, .fills_gpu = room == 0},
                  [=] TEGULA_STEP(CrewOf<W> & crew) {
                    const Plain<N> near = bring_near(crew, crew(a));
                    crew.sync();
                    geqr2(crew, near, steps, crew(tau));
                    put_back(crew, near, crew(a));
                  });
}

/// A column's exponent if it has no finite size.
inline constexpr int no_exponent = std::numeric_limits<int>::min();

/// Divides each column by the power of two that brings its length, or its largest entry, to from 1 to 2.
/// Returns the exponents.
template <class N, class W>
const int* equilibrate(W& w, Measure measure, Plain<N> a) {
  int* const exponents = w.template array<int>(a.cols).data;
  for_each_column_of(w, a.rows, a.cols, [=] TEGULA_STEP(const Post& post, GroupOf<W>& group, int j) {
    N* const x = post(a).column(j);
    double size = 0;
    if (measure == Measure::euclidean) {
      size = length_of(group, x, a.rows);
    } else {
      group.for_rows(0, a.rows, [&](int i) { size = std::max<double>(size, size_of(x[i])); });
      size = largest(group, size);
    }
    const Scaling down(-exponent_of(size));
    group.for_rows(0, a.rows, [&](int i) { x[i] = down(x[i]); });
    if (group.rank == 0) post(exponents)[j] = is_finite(size) ? exponent_of(size) : no_exponent;
  });
  return exponents;
}

/// Multiplies the entries of a part by 2 to the power of their column's exponent, less their row's. Either
/// list may be null.
template <class N, class W>
void rescale(W& w, Part part, Plain<N> a, const int* of_columns, const int* of_rows = nullptr) {
  for_each_patch(w, a.rows, a.cols, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const Plain<N> own = crew(a);
    const auto exponent = [&](const int* list, int place) {
      return list == nullptr || crew(list)[place] == no_exponent ? 0 : crew(list)[place];
    };
    patch.fill(crew, own, [&](int i, int j) {
      return lies_in(part, i, j) ? Scaling(exponent(of_columns, j) - exponent(of_rows, i))(own(i, j))
                                 : own(i, j);
    });
  });
}

template <class N, class W>
void geqrf(W& w, const Operand& a, const Operand& tau) {
  const Plain<N> qr = load<N>(w, a);
  const Plain<N> taus = w.template array<N>(tau.rows);
  const int* const exponents = equilibrate(w, Measure::max, qr);
  geqrf(w, qr, taus.data);
  rescale(w, Part::upper, qr.top(tau.rows), exponents);
  store(w, qr, a, If::ever);
  store(w, taus, tau, If::ever);
}

template <class N, class W>
void ungqr(W& w, const Operand& a, const Operand& tau) {
  const Plain<N> q = identity<N>(w, a.rows, a.cols);
  Operand reflectors = a;
  reflectors.cols = tau.rows;
  apply_q(w, Reflectors<N>{load<N>(w, reflectors, Part::lower), load<N>(w, tau).data}, false, q);
  store(w, q, a, If::ever);
}

}  // namespace tegula::kernels::stacks
