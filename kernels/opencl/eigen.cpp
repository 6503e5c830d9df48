// The eigensolvers' products: gemm, on operands that the kernels of eigen.cl prepare.
#include <cstddef>

#include "kernels/opencl/worker.hpp"
#include "kernels/spectral/merge.hpp"
#include "kernels/spectral/sweeps.hpp"

namespace tegula::kernels {

/// The reflectors of band_width neighbouring sweeps at the same step form a parallelogram, which goes as one
/// block of twice as many rows.
template <Scalar T>
void apply_sweeps(OpenCl& worker, bool adjoint, Index /*origin*/, Tile<T> reflectors, Tile<T> z) {
  constexpr Index b = band_width<T>;
  // By rows, so that the items that make a block's columns write side by side.
  const Orientation turn{.transposed = true,
                         .conjugated = z.orientation.transposed == z.orientation.conjugated};
  const Index blocks = ExpandedSweeps<T>(z.rows, z.cols).blocks;
  const Tile<T> vs = scratch<T>(worker, 2 * b * blocks, b, turn);
  const Tile<T> us = scratch<T>(worker, vs.rows, b, turn);
  const Tile<T> projected = scratch<T>(worker, b, z.cols, z.orientation);
  const Index groups = ceil_div(reflectors.cols, b);
  for (Index group = 0; group < groups; ++group) {
    const Index first = (adjoint ? group : groups - 1 - group) * b;
    const Index steps = ceil_div(z.rows - first, b);
    for (Index count = 0; count < steps; ++count) {
      const Index step = adjoint ? steps - 1 - count : count;
      const Index place = step % blocks;
      if (count == 0 || place == (adjoint ? blocks - 1 : 0))
        worker.launch<T>("expand_sweeps", blocks * b, b, first, step - place, z.rows, reflectors, vs, us);
      const Index height = std::min(2 * b, z.rows - first - step * b);
      const Tile<T> v = vs.block(2 * b * place, 0, height, b);
      const Tile<T> u = us.block(2 * b * place, 0, height, b);
      const Tile<T> rows = z.block(first + step * b, 0, height, z.cols);
      gemm(worker, T{1}, tegula::adjoint(adjoint ? u : v), rows, T{0}, projected);
      gemm(worker, T{-1}, adjoint ? v : u, projected, T{1}, rows);
    }
  }
}

// The steps of kernels/spectral/merge.hpp. eigen.cl has its own copy of these types.
static_assert(sizeof(tree::Row) == 32 && offsetof(tree::Row, group) == 24);
static_assert(sizeof(tree::Column) == 48 && offsetof(tree::Column, kind) == 32);
static_assert(tree::Kind::copy == tree::Kind{0} && tree::Kind::root == tree::Kind{2});

template <class R>
void for_each_column(OpenCl& worker, Index cols, const steps::FormU<R>& step) {
  worker.launch<R>("form_u", step.u.rows * cols, step.rows, step.columns, step.u);
}

template <class R>
void for_each_column(OpenCl& worker, Index cols, const steps::CopyDeflated<R>& step) {
  worker.launch<R>("copy_deflated", step.vectors.rows * cols, step.columns, step.child_place, step.clears,
                   step.child, step.vectors);
}

#define INSTANTIATE(T) template void apply_sweeps(OpenCl&, bool, Index, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)
template void for_each_column(OpenCl&, Index, const steps::FormU<float>&);
template void for_each_column(OpenCl&, Index, const steps::FormU<double>&);
template void for_each_column(OpenCl&, Index, const steps::CopyDeflated<float>&);
template void for_each_column(OpenCl&, Index, const steps::CopyDeflated<double>&);

}  // namespace tegula::kernels
