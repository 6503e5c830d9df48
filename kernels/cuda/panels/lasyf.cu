// A panel of the indefinite factorization in one cooperative kernel. Runs of rows are dealt out to the thread
// blocks, which meet once for each column that they search.
#include "kernels/cuda/panels/pivot.cuh"
#include "kernels/indefinite/bunch_kaufman.hpp"

namespace tegula::kernels {
namespace {

using indefinite::Candidate;

/// A thread block takes so many rows at a time. Each has a thread in each of several slices, which share its
/// sum, so that most of the loads are under way together. The thread of the first slice owns the row.
constexpr int run_rows = 128;
constexpr int slices = 8;
constexpr int most_blocks = 256;
static_assert(run_rows >= lasyf_most_columns, "one slice loads a row of W");

struct Board {
  Candidate of_blocks[2][most_blocks];  ///< a block may be one search ahead of another
  unsigned arrivals;
};

__device__ Candidate best_of_warp(Candidate own) {
  // The bits of a size order as it does, and a row that is out of the running gets none.
  const auto size = static_cast<unsigned long long>(own.size < 0 ? 0 : __double_as_longlong(own.size) + 1);
  const int lane = lane_with_best({size, own.rank});
  return {from_lane(own.size, lane), __shfl_sync(all_lanes, own.rank, lane),
          __shfl_sync(all_lanes, own.row, lane)};
}

template <Scalar T>
class Blocks {
  using N = Number<T>;

 public:
  struct Shared {
    N weights[lasyf_most_columns];
    N sums[slices][run_rows];
    int rows_at[lasyf_most_columns];
    Candidate of_warps[run_rows / warp_size];
    Candidate best;
  };

  /// Shared memory goes on with as many columns of L as fit, for the block's first run.
  using CachedColumn = N[run_rows];

  __device__ Blocks(const indefinite::Panel<T>& panel, Board* board, Shared& shared, int cached)
      : panel_(panel),
        board_(board),
        shared_(shared),
        cache_(reinterpret_cast<CachedColumn*>(&shared + 1)),
        cached_(cached) {
    if (slice() == 0 && member() < lasyf_most_columns) shared.rows_at[member()] = member();
  }

  template <class Visit>
  __device__ void for_each_row(Visit visit) const {
    if (slice() != 0) return;
    for (int i = first_row() + member(); i < panel_.rows; i += row_stride()) visit(i);
  }

  template <class Visit>
  __device__ void for_each_entry(int cols, Visit visit) const {
    for (int i = first_row() + member(); i < panel_.rows; i += row_stride()) {
      for (int j = slice(); j < cols; j += slices) visit(i, j);
    }
  }

  template <class Weight, class Load, class Judge>
  __device__ Candidate search(int cols, Weight weight, Load load, Judge judge) {
    if (slice() == 1 && member() < cols) shared_.weights[member()] = weight(member());
    Candidate best;
    for (int top = first_row(); top < panel_.rows; top += row_stride()) {
      const int i = top + member();
      const bool is_owner = slice() == 0 && i < panel_.rows;
      decltype(load(i)) loaded{};
      if (is_owner) loaded = load(i);
      __syncthreads();
      shared_.sums[slice()][member()] = i < panel_.rows ? share_of_product(i, cols) : zero<N>();
      __syncthreads();
      if (!is_owner) continue;
      N sum = shared_.sums[0][member()];
#pragma unroll
      for (int other = 1; other < slices; ++other) sum = sum + shared_.sums[other][member()];
      if (const Candidate own = judge(i, loaded, sum); own.beats(best)) best = own;
    }
    return agree(best);
  }

  __device__ void remember(int row, int col, N multiplier) const {
    if (row < row_stride() && col < cached_) cache_[col][member()] = multiplier;
  }

  __device__ void meet() {
    __syncthreads();
    ++meetings_;
    if (threadIdx.x == 0) await_other_blocks();
    __syncthreads();
  }

  __device__ static bool leads() { return blockIdx.x == 0 && threadIdx.x == 0; }
  __device__ int row_at(int position) const { return shared_.rows_at[position]; }
  __device__ void seat(int row, int position) {
    __syncthreads();
    if (threadIdx.x == 0 && position < lasyf_most_columns) shared_.rows_at[position] = row;
    __syncthreads();
  }

 private:
  __device__ static int member() { return static_cast<int>(threadIdx.x) % run_rows; }
  __device__ static int slice() { return static_cast<int>(threadIdx.x) / run_rows; }
  __device__ static int first_row() { return static_cast<int>(blockIdx.x) * run_rows; }
  __device__ static int row_stride() { return static_cast<int>(gridDim.x) * run_rows; }

  __device__ N share_of_product(int i, int cols) const {
    constexpr int batch = 64 / sizeof(N);  // loads that fit the registers
    N sum = zero<N>();
    int first = slice();
    const int at_hand = i < row_stride() ? min(cols, cached_) : 0;
#pragma unroll 4
    for (; first < at_hand; first += slices)
      sum = add_product(sum, cache_[first][member()], shared_.weights[first]);
    for (; first < cols; first += batch * slices) {
      N entries[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k)
        entries[k] = first + k * slices < cols ? panel_.l.get(i, first + k * slices) : zero<N>();
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (first + k * slices < cols)
          sum = add_product(sum, entries[k], shared_.weights[first + k * slices]);
      }
    }
    return sum;
  }

  /// The best of the owners' candidates, for all threads of the grid.
  __device__ Candidate agree(Candidate best) {
    if (slice() == 0) {
      best = best_of_warp(best);
      if (member() % warp_size == 0) shared_.of_warps[member() / warp_size] = best;
    }
    __syncthreads();
    ++meetings_;
    if (threadIdx.x < warp_size) {
      Candidate* const of_blocks = board_->of_blocks[meetings_ % 2];
      if (threadIdx.x == 0) {
        for (const Candidate other : shared_.of_warps) best = other.beats(best) ? other : best;
        of_blocks[blockIdx.x] = best;
        await_other_blocks();
      }
      __syncwarp();
#pragma unroll 5
      for (unsigned block = threadIdx.x; block < gridDim.x; block += warp_size) {
        const Candidate other = of_blocks[block];
        best = other.beats(best) ? other : best;
      }
      best = best_of_warp(best);
      if (threadIdx.x == 0) shared_.best = best;
    }
    __syncthreads();
    return shared_.best;
  }

  __device__ void await_other_blocks() const {
    if (gridDim.x == 1) return;
    ptx::increment_releasing(&board_->arrivals);
    while (ptx::load_acquiring(&board_->arrivals) < meetings_ * gridDim.x) {
    }
  }

  const indefinite::Panel<T>& panel_;
  Board* board_;
  Shared& shared_;
  CachedColumn* cache_;
  int cached_;
  unsigned meetings_ = 0;
};

template <Scalar T>
__global__ void __launch_bounds__(run_rows* slices)
    factor_panel(const __grid_constant__ indefinite::Panel<T> panel, Board* board, int cached) {
  Blocks<T> blocks(panel, board, dynamic_shared<typename Blocks<T>::Shared>(), cached);
  indefinite::BunchKaufman<T, Blocks<T>>(panel, blocks).run();
}

}  // namespace

template <Scalar T>
void lasyf(Cuda& worker, PanelPlace place, const PanelOperands<T>& operands) {
  static_assert(sizeof(Board) <= lasyf_board_bytes);
  const indefinite::Panel<T> panel(worker, place, operands);
  auto* const board = static_cast<Board*>(allocate_scratch(worker, lasyf_board_bytes));
  fill_bytes(worker, &board->arrivals, 0, sizeof(unsigned));
  const unsigned blocks =
      std::min<unsigned>(blocks_for(panel.rows, run_rows), std::min(multiprocessors(worker), most_blocks));
  constexpr int fixed_bytes = sizeof(typename Blocks<T>::Shared);
  constexpr int column_bytes = sizeof(typename Blocks<T>::CachedColumn);
  const int cached = std::min(panel.room, (max_shared_bytes(worker) - fixed_bytes) / column_bytes);
  launch(worker, {blocks, run_rows * slices, blocks > 1, fixed_bytes + cached * column_bytes},
         factor_panel<T>, panel, board, cached);
}

#define INSTANTIATE(T) template void lasyf(Cuda&, PanelPlace, const PanelOperands<T>&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
