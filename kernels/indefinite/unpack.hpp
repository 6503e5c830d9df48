// Reads the factors that sytrf leaves, for the solves. All results are in working order.
//
// LAPACK keeps L as a product of interchanges and eliminations in turn. For a block of columns, moving the
// interchanges to the front leaves a triangle and a rectangle that level 3 BLAS can use.
#pragma once

#include "kernels/entrywise/entries.hpp"
#include "kernels/indefinite/form.hpp"

namespace tegula::kernels {
namespace indefinite {

/// A column's part in D.
enum class Role : Index { single, first_of_pair, second_of_pair, illegal };

/// What LAPACK's pivots say of a column.
struct Interchange {
  Role role;
  Index row;  ///< that takes its place, counted from 0
};

TEGULA_ANYWHERE inline Interchange interchange_of(Form form, const Index* pivots, Index n, Index col) {
  const auto pivot = [&](Index k) { return pivots[form.index(k, n)]; };
  const Index own = pivot(col);
  const Interchange illegal{Role::illegal, col};
  if (own == 0 || own > n || own < -n) return illegal;
  const Index row = form.index((own > 0 ? own : -own) - 1, n);
  if (own > 0) return row >= col ? Interchange{Role::single, row} : illegal;
  // Both columns of a pair have the same negative entry, and so may the pairs before it.
  Index first = col;
  while (first > 0 && pivot(first - 1) == own) --first;
  const Index second = (col - first) % 2 == 0 ? col + 1 : col;
  if (row < second || pivot(second) != own) return illegal;
  return second == col ? Interchange{Role::second_of_pair, row} : Interchange{Role::first_of_pair, col};
}

}  // namespace indefinite

namespace steps {

using indefinite::Role;

struct UnpackPivots {
  indefinite::Form form;
  Index n;
  const Index* pivots;
  Index* swaps;
  Role* roles;
  Index* info;

  TEGULA_ANYWHERE void operator()(Index col) const {
    const indefinite::Interchange own = interchange_of(form, pivots, n, col);
    swaps[col] = own.row + 1;
    roles[col] = own.role == Role::illegal ? Role::single : own.role;
    if (own.role == Role::illegal) *info = -(form.index(col, n) + 1);
  }
};

template <Scalar T>
struct UnpackD {
  bool is_hermitian;
  const Role* roles;
  Entries<T> a;
  Entries<T> d;

  TEGULA_ANYWHERE void operator()(Index j) const {
    const Parts diagonal = a.get(j, j);
    d.set(j, 0, {diagonal.re, is_hermitian ? 0 : diagonal.im});
    d.set(j, 1, roles[j] == Role::first_of_pair ? a.get(j + 1, j) : Parts{0, 0});
  }
};

template <Scalar T>
struct CopyMultipliers {
  const Role* roles;
  Entries<T> a;
  Entries<T> l;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    const Index first = j + (roles[j] == Role::first_of_pair ? 2 : 1);
    for (Index i = share.first; i < l.rows; i += share.stride)
      l.set(i, j, i < first ? Parts{0, 0} : a.get(i, j));
  }
};

template <Scalar T>
struct SwapMultipliers {
  Index origin;
  const Index* swaps;
  const Role* roles;
  Entries<T> l;

  TEGULA_ANYWHERE void operator()(Index j) const {
    // The first column of a pair has the second's interchange already. If that belongs to the next block, it
    // is taken back.
    const bool is_first = roles[j] == Role::first_of_pair;
    if (is_first && j + 1 == l.cols) return swap(j + 1, j);
    for (Index k = j + (is_first ? 2 : 1); k < l.cols; ++k) swap(k, j);
  }

  TEGULA_ANYWHERE void swap(Index i, Index j) const {
    const Index other = swaps[i] - 1 - origin;
    if (other == i) return;
    const Parts x = l.get(i, j);
    l.set(i, j, l.get(other, j));
    l.set(other, j, x);
  }
};

template <Scalar T>
struct DivideByD {
  using N = std::conditional_t<is_complex<T>, Complex<double>, double>;

  indefinite::Form form;
  const Role* roles;
  Entries<T> d;
  Entries<T> b;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    for (Index i = share.first; i < b.rows; i += share.stride) {
      if (roles[i] == Role::single) set(i, j, get(b, i, j) / get(d, i, 0));
      if (roles[i] != Role::first_of_pair) continue;
      const N coupling = get(d, i, 1);
      N x = get(b, i, j);
      N y = get(b, i + 1, j);
      indefinite::solve_pair(get(d, i, 0), form.mirrored(coupling), coupling, get(d, i + 1, 0), x, y);
      set(i, j, x);
      set(i + 1, j, y);
    }
  }

  TEGULA_ANYWHERE static N get(const Entries<T>& a, Index i, Index j) {
    const Parts x = a.get(i, j);
    if constexpr (is_complex<T>) {
      return {x.re, x.im};
    } else {
      return x.re;
    }
  }

  TEGULA_ANYWHERE void set(Index i, Index j, N x) const {
    if constexpr (is_complex<T>) {
      b.set(i, j, {x.re, x.im});
    } else {
      b.set(i, j, {x, 0});
    }
  }
};

}  // namespace steps
}  // namespace tegula::kernels
