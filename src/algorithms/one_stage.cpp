// Householder's reduction straight to tridiagonal form, as in LAPACK's hetrd. Each column takes a product
// with the whole trailing matrix, so it runs at the speed of the memory or the cache that holds that.
#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {
namespace {

/// In one tile, one kernel does a block of columns. Their update waits as A - L Rᴴ, and only the lower
/// triangle is used.
template <Scalar T>
void reduce_whole(Graph& graph, const EigenTiling& tiling, Block<T> a, Block<T> tau) {
  const Index n = a.rows();
  const Index blocked = std::max<Index>(n - tiling.unblocked, 0);
  const Index block = std::clamp<Index>(blocked, 1, tiling.one_stage_block);
  const Block<T> l = workspace<T>(graph, n, 2 * block);
  const Block<T> r = workspace<T>(graph, n, 2 * block);
  for (const Range k : pieces({0, blocked}, Cuts{0, block})) {
    const Range all{k.begin, n};
    const Range rest{k.end, n};
    const Range waiting{0, 2 * k.size()};
    task::latrd(graph, a(all, all), tau(k), l(all, waiting), r(all, waiting));
    task::update_trailing(graph, Part::lower, 0, l(rest, waiting), r(rest, waiting), a(rest, rest));
  }
  if (n > 1) task::hetd2(graph, a({blocked, n}, {blocked, n}), tau({blocked, n - 1}));
}

}  // namespace

template <Scalar T>
void reduce_in_one_stage(Graph& graph, const Reduction<T>& work) {
  const EigenTiling& tiling = work.tiling;
  tiling.is_whole ? reduce_whole(graph, tiling, work.a, work.tau)
                  : reduce_to_band(graph, tiling, 1, tiling.one_stage_block, work.a, work.tau);
  task::convert(graph, {}, work.exponent, transposed(packed_band(graph, 1, work.a)), work.t);
}

TEGULA_INSTANTIATE(reduce_in_one_stage)

}  // namespace tegula::algorithms
