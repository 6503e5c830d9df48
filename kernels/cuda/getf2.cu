// Gaussian elimination with partial pivoting on a few columns. Each thread keeps one row in registers,
// and no row moves: a thread only tracks the position that LAPACK's swaps would have given its row.
#include <climits>

#include "kernels/cuda/device.cuh"

namespace tegula::kernels {
namespace {

constexpr int threads = 512;
constexpr int max_blocks = 256;

/// The columns that fit in a thread's registers.
template <class N>
constexpr int width = sizeof(N) > 8 ? 16 : 32;

/// A row's claim to be the pivot. The bits of a modulus order as the modulus does, with NaN above all, so
/// some row always wins.
struct alignas(16) Claim {
  unsigned long long size;
  int position;
  int owner;  ///< the block that holds the row

  __device__ bool beats(Claim other) const {
    return size > other.size || (size == other.size && position < other.position);
  }
};

constexpr int nowhere = INT_MAX;

template <class N>
__device__ Claim claim_of(N x, int position) {
  const auto bits = static_cast<unsigned long long>(__double_as_longlong(static_cast<double>(abs1(x))));
  return {position == nowhere ? 0 : bits & ~(1ULL << 63), position, static_cast<int>(blockIdx.x)};
}

__device__ Claim best_in_warp(Claim own) {
  const auto high = static_cast<unsigned>(own.size >> 32);
  const unsigned best_high = __reduce_max_sync(all_lanes, high);
  const unsigned best_low =
      __reduce_max_sync(all_lanes, high == best_high ? static_cast<unsigned>(own.size) : 0);
  const unsigned long long size = static_cast<unsigned long long>(best_high) << 32 | best_low;
  const int position = __reduce_min_sync(all_lanes, own.size == size ? own.position : nowhere);
  return {size, position, __reduce_max_sync(all_lanes, own.position == position ? own.owner : 0)};
}

/// The best of some claims, for every lane of the warp.
__device__ Claim best_of(const Claim* claims, int count) {
  Claim best{0, nowhere, 0};
  for (int i = static_cast<int>(threadIdx.x) % warp_size; i < count; i += warp_size) {
    const Claim claim = claims[i];
    if (claim.beats(best)) best = claim;
  }
  return best_in_warp(best);
}

/// The whole block calls it, and must pass a barrier before it calls it again.
__device__ Claim best_in_block(Claim own) {
  __shared__ Claim claims[threads / warp_size];
  own = best_in_warp(own);
  if (threadIdx.x % warp_size == 0) claims[threadIdx.x / warp_size] = own;
  __syncthreads();
  const unsigned warp = threadIdx.x % warp_size;
  return best_in_warp(warp < blockDim.x / warp_size ? claims[warp] : Claim{0, nowhere, 0});
}

/// 32 bits of data under a tag that names the column. It is stored and loaded in one piece, so a reader that
/// sees the tag has the data too, without a fence or a barrier over the grid.
class Word {
 public:
  __device__ void post(unsigned tag, unsigned data) {
    bits_ = static_cast<unsigned long long>(tag) << 32 | data;
  }

  __device__ bool poll(unsigned tag, unsigned& data) const {
    const unsigned long long bits = bits_;
    data = static_cast<unsigned>(bits);
    return bits >> 32 == tag;
  }

 private:
  volatile unsigned long long bits_;
};

constexpr int max_row_words = 2 * warp_size;

/// Where the blocks show each other their best rows. Even and odd columns take turns: a block posts for a
/// column only when it has seen all claims for the one before, and so all are done with the one before that.
struct Exchange {
  Word claims[2][3][max_blocks];
  Word rows[2][max_blocks][max_row_words];
  Claim tall_claims[max_blocks];
};

/// Replaces the block's best claim and row, in shared memory, by the grid's.
template <int row_words>
__device__ void agree(Exchange* exchange, unsigned tag, Claim& claim, unsigned* row) {
  static_assert(row_words % warp_size == 0 && row_words <= max_row_words);
  const unsigned thread = threadIdx.x;
  auto& claims = exchange->claims[tag % 2];
  auto& rows = exchange->rows[tag % 2];
  if (thread == 0) {
    claims[0][blockIdx.x].post(tag, static_cast<unsigned>(claim.size >> 32));
    claims[1][blockIdx.x].post(tag, static_cast<unsigned>(claim.size));
    claims[2][blockIdx.x].post(tag, static_cast<unsigned>(claim.position));
  }
  if (thread < row_words) {
    rows[blockIdx.x][thread].post(tag, row[thread]);
    Claim best{0, nowhere, 0};
    for (unsigned block = thread % warp_size; block < gridDim.x; block += warp_size) {
      unsigned words[3];
      for (int arrived = 0; arrived < 3;) {
        arrived = 0;
#pragma unroll
        for (int i = 0; i < 3; ++i) arrived += claims[i][block].poll(tag, words[i]) ? 1 : 0;
      }
      const Claim other{static_cast<unsigned long long>(words[0]) << 32 | words[1],
                        static_cast<int>(words[2]), static_cast<int>(block)};
      if (other.beats(best)) best = other;
    }
    best = best_in_warp(best);
    unsigned word = 0;
    while (!rows[best.owner][thread].poll(tag, word)) {
    }
    row[thread] = word;
    if (thread == 0) claim = best;
  }
  __syncthreads();
}

template <class N>
__global__ void __launch_bounds__(threads, 1)
    eliminate(Strided<N> a, Index* pivots, Index origin, Index* info, Exchange* exchange) {
  constexpr int w = width<N>;
  constexpr int row_words = w * int{sizeof(N)} / 4;
  __shared__ __align__(16) N pivot_row[w];
  __shared__ Claim winner;
  __shared__ int own_best_row;
  const int row = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int cols = static_cast<int>(a.cols);
  int position = row < a.rows ? row : nowhere;

  // x[0] is always the column at hand: each step shifts the row, so no register is indexed at run time.
  N x[w];
#pragma unroll
  for (int j = 0; j < w; ++j) x[j] = position != nowhere && j < cols ? a(row, j) : from_real<N>(0);

  for (int k = 0; k < cols; ++k) {
    const Claim best = best_in_block(claim_of(x[0], position));
    if (threadIdx.x == 0) winner = best;
    if (position == best.position && position != nowhere) {
      own_best_row = row;
#pragma unroll
      for (int j = 0; j < w; ++j) pivot_row[j] = x[j];
    }
    __syncthreads();
    if (gridDim.x > 1) {
      agree<row_words>(exchange, static_cast<unsigned>(origin + k + 1), winner,
                       reinterpret_cast<unsigned*>(pivot_row));
    }

    const N pivot = pivot_row[0];
    // The pivot row is finished. One thread alone would take long enough over it to hold up the grid.
    const int column = k + static_cast<int>(threadIdx.x);
    if (winner.owner == static_cast<int>(blockIdx.x) && column < cols)
      a(own_best_row, column) = pivot_row[threadIdx.x];
    if (position == winner.position) {
      position = nowhere;
    } else if (position != nowhere) {
      if (position == k) position = winner.position;
      const N multiplier = abs1(pivot) == 0 ? x[0] : x[0] / pivot;
      a(row, k) = multiplier;
#pragma unroll
      for (int j = 1; j < w; ++j) x[j - 1] = subtract_product(x[j], multiplier, pivot_row[j]);
    }
    if (row == 0) {
      pivots[k] = origin + winner.position + 1;
      if (abs1(pivot) == 0 && *info == 0) *info = origin + k + 1;
    }
  }
}

// A column with more rows than the GPU has threads is eliminated by itself, in two passes over memory.

template <class N>
__global__ void __launch_bounds__(threads) find_pivot(Strided<N> a, Exchange* exchange) {
  Claim best{0, nowhere, 0};
  for (Index i = Index{blockIdx.x} * threads + threadIdx.x; i < a.rows; i += Index{gridDim.x} * threads) {
    const Claim claim = claim_of(a(i, 0), static_cast<int>(i));
    if (claim.beats(best)) best = claim;
  }
  best = best_in_block(best);
  if (threadIdx.x == 0) exchange->tall_claims[blockIdx.x] = best;
}

template <class N>
__global__ void __launch_bounds__(threads)
    divide_by_pivot(Strided<N> a, Index* pivots, Index origin, Index* info, const Exchange* exchange) {
  const int position = best_of(exchange->tall_claims, static_cast<int>(gridDim.x)).position;
  const N pivot = a(position, 0);
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    pivots[0] = origin + position + 1;
    if (abs1(pivot) == 0 && *info == 0) *info = origin + 1;
  }
  if (abs1(pivot) == 0) return;
  for (Index i = Index{blockIdx.x} * threads + threadIdx.x; i < a.rows; i += Index{gridDim.x} * threads) {
    if (i != position) a(i, 0) = a(i, 0) / pivot;
  }
}

bool fits_in_registers(const Cuda& worker, Index rows) {
  return ceil_div(rows, threads) <= std::min(worker.multiprocessors(), max_blocks);
}

}  // namespace

void* getf2_workspace(Cuda& worker) {
  static_assert(sizeof(Exchange) <= getf2_workspace_bytes);
  void* const workspace = allocate_scratch(worker, getf2_workspace_bytes);
  check(cudaMemsetAsync(workspace, 0, sizeof(Exchange), worker.stream()),
        "clearing a workspace");  // no tag is 0
  return workspace;
}

template <Scalar T>
Index getf2_width(Cuda& worker, Index rows) {
  return fits_in_registers(worker, rows) ? width<Number<T>> : 1;
}

template <Scalar T>
void getf2(Cuda& worker, Tile<T> a, Index* pivots, Index origin, Index* info, void* workspace) {
  using N = Number<T>;
  auto* const exchange = static_cast<Exchange*>(workspace);
  const auto blocks = static_cast<unsigned>(std::min<Index>(ceil_div(a.rows, threads), max_blocks));
  if (fits_in_registers(worker, a.rows)) {
    const auto used = static_cast<unsigned>(std::min<Index>(round_up(a.rows, warp_size), threads));
    launch(worker, {blocks, used, blocks > 1}, eliminate<N>, strided(a), pivots, origin, info, exchange);
  } else {
    launch(worker, {blocks, threads}, find_pivot<N>, strided(a), exchange);
    launch(worker, {blocks, threads}, divide_by_pivot<N>, strided(a), pivots, origin, info, exchange);
  }
}

#define INSTANTIATE(T)                         \
  template Index getf2_width<T>(Cuda&, Index); \
  template void getf2(Cuda&, Tile<T>, Index*, Index, Index*, void*);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
