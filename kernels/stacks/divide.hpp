// The values and vectors of tridiagonal and bidiagonal matrices. Beyond the smallest orders, the members go
// through the steps of divide and conquer in kernels/spectral/. Each deflates differently, so the merges
// multiply whole matrices, and save nothing by deflation.
#pragma once

#include "kernels/spectral/divide_bidiagonal.hpp"
#include "kernels/spectral/divide_tridiagonal.hpp"
#include "kernels/spectral/merge.hpp"
#include "kernels/stacks/qr_iteration.hpp"
#include "kernels/stacks/reflectors.hpp"

namespace tegula::kernels::stacks {

// What the steps of kernels/core/steps.hpp need of a worker.

inline void* allocate_scratch(Lockstep& w, Index bytes) { return w.allocate(bytes); }

/// Calls a step on the crew's own member, with any further arguments.
template <class Step, class... Teams>
struct MemberStep {
  Step first;

  TEGULA_STEP void operator()(const Post& post) const {
    Step own = first;
    own.move(post.shift);
    own(Index{post.piece}, Teams{}...);
  }
};

template <std::derived_from<Lockstep> W, class Step>
void for_each_index(W& w, Index count, const Step& step) {
  w.for_each_crew({.pieces = static_cast<int>(count)}, MemberStep<Step>{step});
}

/// Teams pay for long items, and for shorter ones while single threads would be too few.
template <std::derived_from<Lockstep> W, class Step>
void for_each_team(W& w, Index count, const Step& step) {
  constexpr Index enough_threads = 24576;
  constexpr Index short_item = 16;
  constexpr Index long_item = 192;
  if constexpr (!W::is_core) {
    const Index length = step.tree.n >> step.level;
    if (length > long_item || (length > short_item && w.count() * count < enough_threads))
      return w.for_each_crew({.threads = Team::size_on_gpus, .pieces = static_cast<int>(count)},
                             MemberStep<Step, Team>{step});
  }
  w.for_each_crew({.pieces = static_cast<int>(count)}, MemberStep<Step, Solo>{step});
}

/// The U of all nodes of a level, one below the other, from column `first` on.
template <class R, class W>
void form_u(W& w, tree::Tree first_tree, int level, int first, Plain<R> u) {
  for_each_patch(w, u.rows, u.cols, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    tree::Tree own = first_tree;
    own.move(crew.shift);
    const auto n = static_cast<int>(own.n);
    patch.fill(crew, crew(u), [&](int i, int j) {
      const int child = (((i + 1) << (level + 1)) - 1) / n;
      const Node node{n, level, child / 2};
      if (first + j >= node.rows().size()) return R{0};
      const tree::Column& column = own.columns(level)[node.rows().begin + first + j];
      if (column.kind == tree::Kind::copy) return static_cast<R>(column.place == i ? 1 : 0);
      const bool is_active =
          i - node.child(child % 2).rows().begin < own.layouts[node.id()].active(child % 2);
      return is_active ? static_cast<R>(tree::entry(own.rows(level)[i], column)) : R{0};
    });
  });
}

/// The root's vectors from number `first` on, without the last row if Z has too few. The vectors of a level's
/// nodes are stacked as kernels/spectral/merge.hpp says.
template <class R, class W>
void form_vectors(W& w, std::byte* bytes, int n, int first, Plain<R> z) {
  if (z.cols == 0) return;
  const Lockstep::Scope scope(w);
  const auto widest = [&](int level) { return static_cast<int>(ceil_div(n, Index{1} << level)); };
  const std::array<Plain<R>, 2> even_and_odd{w.template array<R>(n, widest(2)),
                                             w.template array<R>(n, widest(1))};
  const auto stacked = [&](int level) { return even_and_odd[level % 2].columns(0, widest(level)); };
  const int leaves = Node::level_for(n, w.is_gpu() ? leaf : leaf / 2);
  form_leaves(w, bytes, leaves, tile_of<R>(stacked(leaves)));

  const Plain<R> room = w.template array<R>(n, std::max(z.cols, widest(1)));
  for (int level = leaves - 1; level >= 0; --level) {
    const Plain<R> vectors = level > 0 ? stacked(level) : z;
    const Plain<R> u = room.columns(0, vectors.cols);
    form_u(w, {bytes, n}, level, level > 0 ? 0 : first, u);
    for (int place = 0; place < 2 << level; ++place) {
      const Node child{n, level + 1, place};
      const auto top = static_cast<int>(child.rows().begin);
      const auto size = static_cast<int>(child.rows().size());
      const int rows = std::min(size, vectors.rows - top);
      gemm(w, 1, stacked(level + 1).block(top, 0, rows, size), u.block(top, 0, size, u.cols), 0,
           vectors.block(top, 0, rows, u.cols));
    }
  }
}

/// Sets all eigenvalues, and the vectors from number `first` on.
template <class R, class W>
void solve_tridiagonal(W& w, Plain<double> t, double* values, int first, Plain<R> z) {
  if (t.rows <= most_iterated_rows) return qr_iteration<false>(w, t, values, first, z, z.columns(0, 0));
  const Lockstep::Scope scope(w);
  auto* const tree = static_cast<std::byte*>(w.allocate(tree_bytes(t.rows)));
  divide_and_conquer(w, tile_of<double>(t), std::numeric_limits<R>::epsilon(), tree, values);
  form_vectors(w, tree, t.rows, first, z);
}

/// Sets the singular values, which have an entry to spare, and the vectors of the largest.
template <class R, class W>
void solve_bidiagonal(W& w, Plain<double> b, double* values, Plain<R> u, Plain<R> v) {
  if (b.rows <= most_iterated_rows) return qr_iteration<true>(w, b, values, 0, u, v);
  const Lockstep::Scope scope(w);
  const int order = b.rows + 1;
  auto* const tree = static_cast<std::byte*>(w.allocate(tree_bytes(order)));
  divide_bidiagonal(w, tile_of<double>(b), std::numeric_limits<R>::epsilon(), tree, values);
  form_vectors(w, tree, order, 0, v);
  if (u.cols == 0) return;
  const tree::Tree arrays(tree, order);
  for_each_index(w, arrays.n * arrays.depth, divide::TurnLeft{arrays});
  form_vectors(w, tree, order, 0, u);
}

/// Where the real vectors go that Z starts from: in its own first rows and columns, if it is real.
template <class N, class W>
Plain<RealOf<N>> real_stand_in(W& w, Plain<N> z, int order) {
  if constexpr (std::floating_point<N>) {
    return z.block(0, 0, order, std::min(order, z.cols));
  } else {
    return w.template array<RealOf<N>>(order, std::min(order, z.cols));
  }
}

/// Z = Q diag(real, I)
template <class N, class W>
void transform_back(W& w, Reflectors<N> q, Plain<RealOf<N>> real, Plain<N> z) {
  if (!std::floating_point<N> || real.rows < z.rows) embed(w, Factor<RealOf<N>>(real), z);
  apply_q(w, q, false, z);
}

}  // namespace tegula::kernels::stacks
