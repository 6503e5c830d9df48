// The tasks of the symmetric and Hermitian indefinite factorization, and of its solves.
#pragma once

#include "kernels/indefinite/lasyf.hpp"
#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::kernels::indefinite {
enum class Role : Index;
}

namespace tegula::task {

using kernels::indefinite::Form;

/// The workspaces of kernels::PanelOperands.
template <Scalar T>
struct PanelWork {
  Block<T> l;
  Block<T> w;
  Block<T> original;

  PanelWork operator()(Range rows) const { return {l(rows), w(rows), original(rows)}; }
};

/// As the kernel of this name. A core has all of a host matrix in reach, however little of it a GPU can hold.
template <Scalar T>
void lasyf(runtime::Graph& graph, bool needs_core, kernels::PanelPlace place, Block<T> a, PanelWork<T> work,
           Block<Index> pivots, Block<Index> info);

/// C = C − L Wᵀ in the lower triangle.
template <Scalar T>
void gemmt(runtime::Graph& graph, Block<T> l, Block<T> w, Block<T> c);

/// LAPACK's pivots in working order: the interchanges as laswp takes them, and the columns' parts in D.
struct Interchanges {
  Block<Index> swaps;
  Block<kernels::indefinite::Role> roles;

  Interchanges operator()(Range columns) const { return {swaps(columns), roles(columns)}; }
};

/// A pivot that sytrf cannot have made swaps no row, and `info` becomes minus the number of one such.
void unpack_pivots(runtime::Graph& graph, Form form, Block<Index> pivots, Interchanges unpacked,
                   Block<Index> info);

/// Puts D's diagonal and subdiagonal into the columns of `d`, from columns of A that begin on its diagonal.
template <Scalar T>
void unpack_d(runtime::Graph& graph, Form form, Interchanges pivots, Block<T> a, Block<T> d);

/// Makes the same columns those of a unit triangle, with all their interchanges. They begin at row `origin`,
/// and `pivots` has that of the next column too.
template <Scalar T>
void unpack_l(runtime::Graph& graph, Form form, Interchanges pivots, Index origin, Block<T> a, Block<T> l);

/// B = D⁻¹ B.
template <Scalar T>
void divide_by_d(runtime::Graph& graph, Form form, Interchanges pivots, Block<T> d, Block<T> b);

}  // namespace tegula::task
