// Householder's reductions straight to tridiagonal and to bidiagonal form, as in LAPACK's hetrd and gebrd.
// Each column takes a product with the whole trailing matrix, so they run at the speed of memory. That is
// slow for one matrix, whose columns wait for each other, but many keep a GPU's memory busy.
//
// The updates of a panel's columns wait in two tall matrices, and the true matrix is A - L Rᴴ. The products
// with vectors are written for each kind of crew:
//   subtract_times(crew, A, first, x, y)   y -= A x(·), in each thread's own rows from `first` on
//   adjoint_times(crew, A, first, v, y)    y = Aᴴ v over the rows from `first` on; a sync must follow
//   hermitian_times(crew, A, first, v, y)  y = A v for the lower triangle from `first` on
#pragma once

#include "kernels/stacks/reflectors.hpp"

namespace tegula::kernels::stacks {

/// The side of the squares of which a GPU's warp multiplies one at a time.
inline constexpr int product_square = 32;

/// Wider panels make fewer updates, but each column takes longer.
template <class W>
int panel_width(const W& w, int rows) {
  return rows <= leaf || (w.is_gpu() && rows > 512) ? leaf : leaf / 2;
}

/// Makes the reflector of x from `first` on, and leaves its tail there. Writes v, and syncs.
template <class Crew, class N>
TEGULA_STEP Reflector<N> reflect_in_place(Crew& crew, N* x, int first, int end, N* v) {
  const Reflector<N> h = make_reflector(crew, x, first, end);
  crew.for_rows(first, end, [&](int i) { v[i] = i == first ? from_real<N>(1) : x[i] = h.of_tail(x[i]); });
  crew.sync();
  return h;
}

/// A panel's arrays, from its first row and column on.
template <class N>
struct Panel {
  Plain<N> a;
  Plain<N> l;
  Plain<N> r;
  Plain<double> t;  ///< the result's diagonal, and its off-diagonal
  N* tau;
  N* products;  ///< of L or R with one vector
};

template <class N>
TEGULA_STEP Panel<N> panel_of(const Post& post, const Panel<N>& first) {
  return {post(first.a), post(first.l), post(first.r), post(first.t), post(first.tau), post(first.products)};
}

/// L gets the columns v₀ w₀ v₁ w₁ …, and R gets w₀ v₀ w₁ v₁ …. A GPU has its own, which needs room for terms.
template <class Crew, class N>
TEGULA_STEP void latrd(Crew& crew, const Panel<N>& panel, Plain<N> /*terms*/) {
  const Plain<N> a = panel.a;
  const int n = a.rows;
  for (int k = 0; k < panel.l.cols / 2; ++k) {
    const Plain<N> l = panel.l.columns(0, 2 * k);
    const Plain<N> r = panel.r.columns(0, 2 * k);
    N* const v = panel.l.column(2 * k);
    N* const y = panel.l.column(2 * k + 1);
    subtract_times(
        crew, l, k, [&](int j) { return conj(r(k, j)); }, a.column(k));
    crew.for_rows(k, k + 1, [&](int i) {
      panel.t(i, 0) = real_part(a(i, i));
      if (i + 1 == n) panel.t(i, 1) = 0;
    });
    if (k + 1 == n) return;
    const Reflector<N> h = reflect_in_place(crew, a.column(k), k + 1, n, v);
    if (crew.rank == 0) {
      panel.t(k, 1) = h.beta;
      panel.tau[k] = h.tau;
    }

    // w = tau y - |tau|² (yᴴ v) v / 2, where y = (A - L Rᴴ) v.
    adjoint_times(crew, r, k + 1, v, panel.products);
    hermitian_times(crew, a, k + 1, v, y);
    subtract_times(
        crew, l, k + 1, [&](int j) { return panel.products[j]; }, y);
    double own = 0;
    crew.for_rows(k + 1, n, [&](int i) { own += real_part(conj(y[i]) * v[i]); });
    const auto half = static_cast<RealOf<N>>(sum(crew, own) * square(h.tau) / 2);
    crew.for_rows(k + 1, n, [&](int i) {
      const N own_v = v[i];
      panel.r(i, 2 * k) = y[i] = h.tau * y[i] - half * own_v;
      panel.r(i, 2 * k + 1) = own_v;
    });
    crew.sync();
  }
}

/// The last rows and columns that a GPU reduces in its registers.
template <class N>
inline constexpr int most_rows_in_registers = sizeof(N) > 8 ? 64 : 128;

/// A = Q T Qᴴ, from the lower triangle. Returns Q, which lies in A.
template <class N, class W>
Reflectors<N> hetrd(W& w, Plain<N> a, Plain<double> t) {
  const int n = a.rows;
  const int unblocked = w.is_gpu() ? most_rows_in_registers<N> : 0;
  const int rows = n > unblocked ? n : 0;
  N* const tau = w.template array<N>(n).data;
  const Lockstep::Scope scope(w);
  const Plain<N> l = w.template array<N>(rows, 2 * std::min(rows, leaf));
  const Plain<N> r = w.template array<N>(rows, l.cols);
  N* const products = w.template array<N>(l.cols).data;
  const Plain<N> terms =
      w.template array<N>(rows, w.is_gpu() ? static_cast<int>(ceil_div(rows, product_square)) + 1 : 0);
  int first = 0;
  while (n - first > unblocked) {
    const int m = n - first;
    const int width = std::min(m, panel_width(w, m));
    const Panel<N> panel{a.from(first, first),
                         l.block(0, 0, m, 2 * width),
                         r.block(0, 0, m, 2 * width),
                         t.from(first, 0),
                         tau + first,
                         products};
    const auto side = static_cast<int>(ceil_div(m, product_square));
    const Staffing staffing{
        .threads = side * (side + 1) / 2 * 32, .room = room_for<N>(2 * leaf + 1, 2), .fills_gpu = true};
    w.for_each_crew(staffing,
                    [=] TEGULA_STEP(CrewOf<W> & crew) { latrd(crew, panel_of(crew, panel), crew(terms)); });
    first += width;
    update_lower(w, panel.l.from(width, 0), panel.r.from(width, 0), a.from(first, first));
  }
  if constexpr (!W::is_core) reduce_in_registers(w, a.from(first, first), t.from(first, 0), tau + first);
  return {a.columns(0, n - 1), tau, 1};
}

/// The reflectors from the left are v, and those from the right u. L gets the columns v₀ x₀ v₁ x₁ …, and R
/// gets y₀ u₀ y₁ u₁ …. Column k of P gets the tail of uₖ.
template <class Crew, class N>
TEGULA_STEP void labrd(Crew& crew, const Panel<N>& panel, Plain<N> p, N* tau_of_p) {
  const Plain<N> a = panel.a;
  const Plain<N> l = panel.l;
  const Plain<N> r = panel.r;
  const auto product = [&](int j) { return panel.products[j]; };
  for (int k = 0; k < l.cols / 2; ++k) {
    N* const v = l.column(2 * k);
    N* const x = l.column(2 * k + 1);
    N* const y = r.column(2 * k);
    N* const u = r.column(2 * k + 1);
    subtract_times(
        crew, l.columns(0, 2 * k), k, [&](int j) { return conj(r(k, j)); }, a.column(k));
    const Reflector<N> left = reflect_in_place(crew, a.column(k), k, a.rows, v);
    if (crew.rank == 0) {
      panel.t(k, 0) = left.beta;
      panel.t(k, 1) = 0;
      panel.tau[k] = left.tau;
    }
    if (k + 1 == a.cols) return;

    // y = tau (A - L Rᴴ)ᴴ v
    adjoint_times(crew, l.columns(0, 2 * k), k, v, panel.products);
    adjoint_times(crew, a.from(0, k + 1), k, v, y + k + 1);
    crew.sync();
    subtract_times(crew, r.columns(0, 2 * k), k + 1, product, y);
    crew.for_rows(k + 1, a.cols, [&](int j) {
      y[j] = left.tau * y[j];
      p(j, k) = conj(a(k, j));
    });

    subtract_times(
        crew, r.columns(0, 2 * k + 1), k + 1, [&](int j) { return conj(l(k, j)); }, p.column(k));
    const Reflector<N> right = reflect_in_place(crew, p.column(k), k + 1, a.cols, u);
    if (crew.rank == 0) {
      panel.t(k, 1) = right.beta;
      tau_of_p[k] = right.tau;
    }

    // x = tau (A - L Rᴴ) u
    adjoint_times(crew, r.columns(0, 2 * k + 1), k + 1, u, panel.products);
    crew.for_rows(k + 1, a.rows, [&](int i) { x[i] = zero<N>(); });
    subtract_times(
        crew, a.from(0, k + 1), k + 1, [&](int j) { return -u[k + 1 + j]; }, x);
    crew.sync();
    subtract_times(crew, l.columns(0, 2 * k + 1), k + 1, product, x);
    crew.for_rows(k + 1, a.rows, [&](int i) { x[i] = right.tau * x[i]; });
    crew.sync();
  }
}

template <class N>
struct BothSides {
  Reflectors<N> q;
  Reflectors<N> p;
};

/// A = Q B Pᴴ for an A that is not wide, with an upper bidiagonal B.
template <class N, class W>
BothSides<N> gebrd(W& w, Plain<N> a, Plain<double> b) {
  const int n = a.cols;
  const Plain<N> p = w.template array<N>(n, n);
  N* const tau_of_q = w.template array<N>(n).data;
  N* const tau_of_p = w.template array<N>(n).data;
  const Lockstep::Scope scope(w);
  const Plain<N> l = w.template array<N>(a.rows, 2 * std::min(n, leaf));
  const Plain<N> r = w.template array<N>(n, l.cols);
  N* const products = w.template array<N>(l.cols).data;
  for (int first = 0; first < n;) {
    const Plain<N> rest = a.from(first, first);
    const int width = std::min(rest.cols, panel_width(w, rest.rows));
    const Panel<N> panel{rest,
                         l.block(0, 0, rest.rows, 2 * width),
                         r.block(0, 0, rest.cols, 2 * width),
                         b.from(first, 0),
                         tau_of_q + first,
                         products};
    const Plain<N> own_p = p.from(first, first);
    N* const own_tau = tau_of_p + first;
    const Staffing staffing{.threads = rest.rows <= leaf ? rest.rows : 4 * std::min(rest.rows, 2048),
                            .fills_gpu = true};
    w.for_each_crew(staffing, [=] TEGULA_STEP(CrewOf<W> & crew) {
      labrd(crew, panel_of(crew, panel), crew(own_p), crew(own_tau));
    });
    first += width;
    gemm(w, -1, panel.l.from(width, 0), adjoint(panel.r.from(width, 0)), 1, a.from(first, first));
  }
  return {{a, tau_of_q, 0}, {p.columns(0, n - 1), tau_of_p, 1}};
}

}  // namespace tegula::kernels::stacks
