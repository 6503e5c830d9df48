// Row swaps. One after the other they would be serial, so they are first composed into moves, each of
// which gives a row and the row whose entries end up there, and all moves are then made at once.
#include <climits>

#include "kernels/cuda/core/device.cuh"
#include "kernels/panels/laswp.hpp"
#include "tegula/errors.hpp"

namespace tegula::kernels {
namespace {

struct Swaps {
  const Index* pivots;
  Index origin;
  int count;
  int rows;
  bool forward;

  /// The row that is swapped with row i. One that is out of range means no swap.
  __device__ int partner(int i) const {
    const Index row = pivots[i] - 1 - origin;
    return row >= 0 && row < rows ? static_cast<int>(row) : i;
  }

  /// The row that a move writes. A row that is named twice gets the same entries twice.
  __device__ int target(int move, int moves) const {
    return move < count || moves == rows ? move : partner(move - count);
  }
};

struct Move {
  int to;
  int from;
};

/// Follows `row` back through the swaps, from the last that is made to the first. The whole block calls it.
template <int chunk>
__device__ int source(const Swaps& swaps, int row) {
  __shared__ int partners[chunk];
  const int threads = static_cast<int>(blockDim.x);
  const int thread = static_cast<int>(threadIdx.x);
  const auto swap_at = [&](int step) { return swaps.forward ? swaps.count - 1 - step : step; };
  for (int done = 0; done < swaps.count; done += chunk) {
    const int steps = min(chunk, swaps.count - done);
    __syncthreads();
    for (int step = thread; step < steps; step += threads)
      partners[step] = swaps.partner(swap_at(done + step));
    __syncthreads();
#pragma unroll 8
    for (int step = 0; step < steps; ++step) {
      const int i = swap_at(done + step);
      const int other = partners[step];
      row = row == i ? other : (row == other ? i : row);
    }
  }
  return row;
}

constexpr int columns_per_thread = 8;

/// Thread x makes move x in a few columns, through its registers.
template <class N>
__global__ void swap_few(Swaps swaps, Strided<N> a) {
  const int moves = static_cast<int>(blockDim.x);
  const int to = swaps.target(static_cast<int>(threadIdx.x), moves);
  const int from = source<laswp_few>(swaps, to);
  const Index left = Index{blockIdx.x} * columns_per_thread;
  N held[columns_per_thread] = {};
#pragma unroll
  for (int j = 0; j < columns_per_thread; ++j) {
    if (from != to && left + j < a.cols) held[j] = a(from, left + j);
  }
  __syncthreads();
#pragma unroll
  for (int j = 0; j < columns_per_thread; ++j) {
    if (from != to && left + j < a.cols) a(to, left + j) = held[j];
  }
}

__global__ void compose(Swaps swaps, Move* plan, int moves) {
  const int move = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int to = move < moves ? swaps.target(move, moves) : 0;
  const int from = source<1024>(swaps, to);
  if (move < moves) plan[move] = {to, from};
}

/// A block makes all moves in a column, through shared memory. The column is still in the cache when it is
/// written.
template <class N>
__global__ void move_in_columns(const Move* __restrict__ plan, int moves, Strided<N> a) {
  N* const held = &dynamic_shared<N>();
  N* __restrict__ const column = &a(0, blockIdx.x);
  const int threads = static_cast<int>(blockDim.x);
#pragma unroll 4
  for (int move = static_cast<int>(threadIdx.x); move < moves; move += threads)
    held[move] = column[plan[move].from];
  __syncthreads();
#pragma unroll 4
  for (int move = static_cast<int>(threadIdx.x); move < moves; move += threads)
    column[plan[move].to] = held[move];
}

/// Moves rows into the buffer, which has the layout of A, or from there to their places.
template <class N, bool into_buffer>
__global__ void make_moves(const Move* __restrict__ plan, Strided<N> a, Strided<N> buffer, bool row_major) {
  for_each_entry(row_major ? buffer.cols : buffer.rows, row_major ? buffer.rows : buffer.cols,
                 [&](Index fast, Index slow) {
                   const Index i = row_major ? slow : fast;
                   const Index j = row_major ? fast : slow;
                   const Move move = plan[i];
                   if (move.from == move.to) return;
                   if (into_buffer) buffer(i, j) = a(move.from, j);
                   if (!into_buffer) a(move.to, j) = buffer(i, j);
                 });
}

}  // namespace

template <Scalar T>
void laswp(Cuda& worker, Direction direction, Tile<T> a, const Index* pivots, Index count, Index origin) {
  using N = Number<T>;
  if (a.rows > INT_MAX) throw Error("a column of more than 2^31 - 1 rows is too long to pivot in");
  const Swaps swaps{pivots, origin, static_cast<int>(count), static_cast<int>(a.rows),
                    direction == Direction::forward};
  const SwapBuffer<T> size(a.rows, a.cols, count);
  if (count <= laswp_few) {
    const Grid grid{static_cast<unsigned>(ceil_div(a.cols, columns_per_thread)),
                    static_cast<unsigned>(size.moves)};
    return launch(worker, grid, swap_few<N>, swaps, strided(a));
  }

  Move* const plan = scratch<Move>(worker, size.moves, 1).data;
  launch(worker, {static_cast<unsigned>(ceil_div(size.moves, 128)), 128}, compose, swaps, plan,
         static_cast<int>(size.moves));
  const bool row_major = a.orientation.transposed;
  const Index column_bytes = size.moves * Index{sizeof(T)};
  if (!row_major && column_bytes <= max_shared_bytes(worker) && a.cols <= INT_MAX) {
    const Grid grid{static_cast<unsigned>(a.cols),
                    static_cast<unsigned>(std::clamp<Index>(size.moves / 4, 128, 1024)), false,
                    static_cast<int>(column_bytes)};
    return launch(worker, grid, move_in_columns<N>, plan, static_cast<int>(size.moves), strided(a));
  }
  const Tile<T> whole = row_major ? transposed(scratch<T>(worker, size.width, size.moves))
                                  : scratch<T>(worker, size.moves, size.width);
  for (Index left = 0; left < a.cols; left += size.width) {
    const Index width = std::min(size.width, a.cols - left);
    const Tile<T> buffer = whole.block(0, 0, size.moves, width);
    const Strided<N> columns = strided(a.block(0, left, a.rows, width));
    const Grid grid = entry_grid(buffer.stored().rows, buffer.stored().cols);
    launch(worker, grid, make_moves<N, true>, plan, columns, strided(buffer), row_major);
    launch(worker, grid, make_moves<N, false>, plan, columns, strided(buffer), row_major);
  }
}

#define INSTANTIATE(T) template void laswp(Cuda&, Direction, Tile<T>, const Index*, Index, Index);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
