// The narrow panels of LU: which kernel takes one of a given height, and with what grid.
#include "kernels/cuda/panels/eliminate.cuh"
#include "kernels/panels/getrf.hpp"

namespace tegula::kernels {
namespace {

// A column with more rows than the GPU can hold in registers is eliminated by itself, in two passes over
// memory.

constexpr int tall_threads = 512;
constexpr int tall_blocks = 256;

struct Workspace {
  Claim tall_claims[tall_blocks];
  Word board[5120];
};

template <class N>
__global__ void __launch_bounds__(tall_threads) find_pivot(Strided<N> a, Claim* of_blocks) {
  __shared__ Claim of_threads[tall_threads];
  Claim best{0, nowhere};
  for (Index i = Index{blockIdx.x} * tall_threads + threadIdx.x; i < a.rows;
       i += Index{gridDim.x} * tall_threads) {
    const Claim claim = claim_of(a(i, 0), static_cast<int>(i));
    if (claim.beats(best)) best = claim;
  }
  of_threads[threadIdx.x] = best;
  __syncthreads();
  best = of_threads[best_among(tall_threads, [&](int i) { return of_threads[i]; })];
  if (threadIdx.x == 0) of_blocks[blockIdx.x] = best;
}

template <class N>
__global__ void __launch_bounds__(tall_threads)
    divide_by_pivot(Strided<N> a, Pivoting results, const Claim* claims) {
  const int position =
      claims[best_among(static_cast<int>(gridDim.x), [&](int i) { return claims[i]; })].position;
  const N pivot = a(position, 0);
  if (blockIdx.x == 0 && threadIdx.x == 0) results.note(0, position, pivot);
  if (abs1(pivot) == 0) return;
  for (Index i = Index{blockIdx.x} * tall_threads + threadIdx.x; i < a.rows;
       i += Index{gridDim.x} * tall_threads) {
    if (i != position) a(i, 0) = a(i, 0) / pivot;
  }
}

template <class N>
void eliminate_tall(Cuda& worker, Strided<N> a, Pivoting results, Workspace* workspace) {
  const Grid grid{static_cast<unsigned>(std::min<Index>(ceil_div(a.rows, tall_threads), tall_blocks)),
                  tall_threads};
  launch(worker, grid, find_pivot<N>, a, workspace->tall_claims);
  launch(worker, grid, divide_by_pivot<N>, a, results, workspace->tall_claims);
}

template <class E, class N>
void eliminate_in_registers(Cuda& worker, Strided<N> a, Pivoting results, Workspace* workspace) {
  static_assert(E::Exchange::board_words <= std::extent_v<decltype(Workspace::board)>);
  Grid grid{static_cast<unsigned>(ceil_div(a.rows, E::rows_per_block)), E::threads, false,
            sizeof(typename E::Shared)};
  if (grid.blocks.x > 1) {
    grid.cooperative = !fits_one_cluster(worker, grid, reinterpret_cast<const void*>(eliminate<E, N>));
    grid.cluster = grid.cooperative ? 0 : grid.blocks.x;
  }
  launch(worker, grid, eliminate<E, N>, a, results, grid.cooperative ? workspace->board : nullptr);
}

/// The most rows that the kernel takes with this many blocks.
template <class E>
Index capacity(const Cuda& worker, int blocks = E::max_blocks) {
  return Index{E::rows_per_block} * std::min({blocks, E::max_blocks, multiprocessors(worker)});
}

}  // namespace

void* getf2_workspace(Cuda& worker) {
  static_assert(sizeof(Workspace) <= getf2_workspace_bytes);
  void* const workspace = allocate_scratch(worker, getf2_workspace_bytes);
  fill_bytes(worker, workspace, 0, sizeof(Workspace));  // no round has the tag 0
  return workspace;
}

template <Scalar T>
Index getf2_width(Cuda& worker, Index rows) {
  using Tallest = Elimination<Number<T>, 8>;
  return rows <= capacity<Tallest>(worker) ? Tallest::max_cols : 1;
}

template <Scalar T>
void getf2(Cuda& worker, Tile<T> a, Index* pivots, Index origin, Index* info, void* workspace) {
  using N = Number<T>;
  constexpr int cluster_blocks = 16;  // beyond these, agreeing on a pivot takes longer with every block
  auto kernel = eliminate_tall<N>;
  if (a.rows <= capacity<Elimination<N, 1>>(worker, cluster_blocks)) {
    kernel = eliminate_in_registers<Elimination<N, 1>, N>;
  } else if (a.rows <= capacity<Elimination<N, 2>>(worker, cluster_blocks)) {
    kernel = eliminate_in_registers<Elimination<N, 2>, N>;
  } else if (a.rows <= capacity<Elimination<N, 4>>(worker, 2 * cluster_blocks)) {
    kernel = eliminate_in_registers<Elimination<N, 4>, N>;
  } else if (a.rows <= capacity<Elimination<N, 8>>(worker)) {
    kernel = eliminate_in_registers<Elimination<N, 8>, N>;
  }
  kernel(worker, strided(a), {pivots, origin, info}, static_cast<Workspace*>(workspace));
}

#define INSTANTIATE(T)                         \
  template Index getf2_width<T>(Cuda&, Index); \
  template void getf2(Cuda&, Tile<T>, Index*, Index, Index*, void*);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
