// The second stage's back-transformation. The reflectors of 8 neighbouring sweeps at the same step form a
// block Z -= U (Vᴴ Z). A warp owns some columns of Z, and keeps a window of their rows in registers. In one
// pass the window slides down Z and meets the blocks of a whole group of sweeps, which stream through shared
// memory. For Qᴴ the order of the blocks is the same once Z is turned upside down.
#include "kernels/cuda/core/fragments.cuh"
#include "kernels/spectral/sweeps.hpp"

namespace tegula::kernels {
namespace {

constexpr int max_warps = 8;

/// The sizes in which the work is cut up. Those of memory count real numbers.
template <Scalar T>
struct SweepSizes {
  static constexpr int b = band_width<T>;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  /// A fragment holds 16 real columns, or the two parts of 8 complex ones.
  static constexpr int columns = 16 / parts;
  /// The blocks of a group. More mean fewer passes over Z, and these fill the registers.
  static constexpr int blocks = 2 * sizeof(Real<T>);
  static constexpr int group = 8 * blocks;
  static constexpr int step_fragments = b / 8;
  static constexpr int block_fragments = step_fragments + 1;
  static constexpr int window_fragments = blocks + step_fragments;
  static constexpr int operand_size = block_fragments * parts * 64;
  static constexpr int block_size = 2 * operand_size;  ///< V, then -U
  static constexpr int stage_blocks = 2;
  static constexpr int stage_size = stage_blocks * block_size;
  static constexpr int stages = 3;  ///< runs of stage_blocks that are in shared memory at once

  static constexpr int shared_bytes(int warps) {
    return (stages * stage_size + warps * warp_size * 4 * step_fragments) * int{sizeof(Real<T>)};
  }
};

/// One group of sweeps, applied to all of Z. Row r of the pass is row origin + direction r of Z.
struct Pass {
  int first_sweep;  ///< may be negative; sweeps that do not exist do nothing
  int steps;
  int origin;
  int direction;
};

/// One thread block makes the operands of one block of reflectors, with a warp for each reflector.
template <Scalar T>
__global__ void pack(Pass pass, Strided<Number<T>> reflectors, bool flip, Real<T>* packed) {
  using N = Number<T>;
  using S = SweepSizes<T>;
  constexpr int height = 8 * S::block_fragments;
  constexpr int rows = (height + warp_size - 1) / warp_size;
  __shared__ N v[8][rows * warp_size];
  __shared__ N tau[8];
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int own = static_cast<int>(threadIdx.x) / warp_size;
  const int block = S::blocks - 1 - static_cast<int>(blockIdx.x) % S::blocks;
  const int step = static_cast<int>(blockIdx.x) / S::blocks;
  const bool forward = pass.direction > 0;
  const int sweep = pass.first_sweep + (forward ? 8 * block + own : S::group - 1 - 8 * block - own);
  const int start = (forward ? step : pass.steps - 1 - step) * S::b;
  const auto stored = [&](int i) {
    const bool exists =
        sweep >= 0 && sweep < reflectors.cols && i >= 0 && i < S::b && sweep + start + i < reflectors.rows;
    return exists ? conjugate_if(flip, reflectors(start + i, reflectors.cols - 1 - sweep)) : zero<N>();
  };
  const N own_tau = conjugate_if(!forward, stored(0));
  N u[rows];
#pragma unroll
  for (int r = 0; r < rows; ++r) {
    const int i = forward ? r * warp_size + lane - own : S::b - 1 + own - r * warp_size - lane;
    v[own][r * warp_size + lane] = u[r] = i == 0 ? from_real<N>(1) : stored(i);
    u[r] = own_tau * u[r];
  }
  if (lane == 0) tau[own] = own_tau;
  __syncthreads();

  // A column of U is tau v, after the reflectors that come later.
  for (int later = own - 1; later >= 0; --later) {
    N product = zero<N>();
#pragma unroll
    for (int r = 0; r < rows; ++r) product = add_product(product, conj(v[later][r * warp_size + lane]), u[r]);
    product = tau[later] * warp_sum(product);
#pragma unroll
    for (int r = 0; r < rows; ++r) u[r] = subtract_product(u[r], v[later][r * warp_size + lane], product);
  }

  __shared__ Real<T> operands[S::block_size];
  const auto put = [&](int slot, N x) {
    operands[slot] = real_part(x);
    if constexpr (is_complex<T>) operands[slot + 64] = x.im;
  };
#pragma unroll
  for (int r = 0; r < rows; ++r) {
    const int i = r * warp_size + lane;
    if (i >= height) break;
    put(i / 8 * S::parts * 64 + Multiplier<Real<T>>::projecting_slot(i % 8, own), v[own][i]);
    put(S::operand_size + i / 8 * S::parts * 64 + Multiplier<Real<T>>::expanding_slot(i % 8, own), -u[r]);
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < S::block_size; i += blockDim.x)
    packed[Index{blockIdx.x} * S::block_size + i] = operands[i];
}

/// Z -= U (Vᴴ Z) for one block of reflectors, on the fragments that hold its rows.
template <Scalar T>
__device__ void apply_block(Fragment<Real<T>>* fragments, const Real<T>* operands) {
  using S = SweepSizes<T>;
  using M = Multiplier<Real<T>>;
  constexpr int width = std::extent_v<typename M::Sums, 1>;
  // Vᴴ Z is gathered in two sums. If Z is real, they take alternate fragments, so that no product waits for
  // the one just before. If it is complex, the first is Re(V)ᵀ Z and the second Im(V)ᵀ Z, and Vᴴ Z is the
  // first minus i times the second.
  typename M::Sums sums[2] = {};
#pragma unroll
  for (int i = 0; i < S::block_fragments * S::parts; ++i)
    M::project(sums[i % 2], fragments[i / S::parts], operands + 64 * i);
#pragma unroll
  for (int j = 0; j < width; ++j) {
    sums[0][0][j] += sums[1][is_complex<T> ? 1 : 0][j];
    sums[0][1][j] += is_complex<T> ? -sums[1][0][j] : sums[1][1][j];
  }
  M::finish(sums[0]);
#pragma unroll
  for (int j = 0; j < width; ++j) {  // i Vᴴ Z, which the imaginary part of U multiplies
    sums[1][0][j] = -sums[0][1][j];
    sums[1][1][j] = sums[0][0][j];
  }
#pragma unroll
  for (int i = 0; i < S::block_fragments * S::parts; ++i) {
    const int part = i / S::block_fragments;
    M::expand(fragments[i % S::block_fragments], sums[part],
              operands + S::operand_size + 64 * (i % S::block_fragments * S::parts + part));
  }
}

/// One pass of the window over Z. The strides of `z` count real numbers.
template <Scalar T>
__global__ void __launch_bounds__(max_warps* warp_size, 1)
    slide(Pass pass, const Real<T>* packed, Strided<Real<T>> z) {
  using R = Real<T>;
  using S = SweepSizes<T>;
  constexpr int step_stages = S::blocks / S::stage_blocks;
  extern __shared__ __align__(16) unsigned char shared[];
  R* const ring = reinterpret_cast<R*>(shared);
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  R* const next_rows = ring + S::stages * S::stage_size + warp * warp_size * 4 * S::step_fragments + lane;

  const Index column = (Index{blockIdx.x} * (blockDim.x / warp_size) + warp) * S::columns + lane / 4;
  const bool has_half[] = {column < z.cols, column + (is_complex<T> ? 0 : 8) < z.cols};
  const Index half_stride = is_complex<T> ? 1 : 8 * z.col_stride;
  const auto rows = static_cast<unsigned>(z.rows);
  // Calls visit(half, which of the lane's two rows, address, whether it is in Z) for a fragment that starts
  // at `top`.
  const auto for_entries = [&](int top, auto visit) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = pass.origin + pass.direction * (top + lane % 4 + 4 * (i % 2));
      visit(i / 2, i % 2, &z(row, column) + i / 2 * half_stride,
            has_half[i / 2] && static_cast<unsigned>(row) < rows);
    }
  };
  const auto store = [&](int top, const Fragment<R>& fragment) {
    for_entries(top, [&](int half, int r, R* entry, bool exists) {
      if (exists) *entry = fragment[half][r];
    });
  };
  const auto fetch_fragment = [&](int step, int fragment) {
    for_entries(step * S::b + S::group + 8 * fragment, [&](int half, int r, const R* entry, bool exists) {
      ptx::start_copy<sizeof(R)>(next_rows + (4 * fragment + 2 * half + r) * warp_size,
                                 exists ? entry : z.data, exists);
    });
  };
  const auto fetch_stage = [&](int stage) {
    constexpr int each = 16 / sizeof(R);
    const R* const source = packed + Index{stage} * S::stage_size;
    R* const target = ring + stage % S::stages * S::stage_size;
    if (stage < pass.steps * step_stages) {
#pragma unroll 1
      for (unsigned i = each * threadIdx.x; i < S::stage_size; i += each * blockDim.x)
        ptx::start_copy<16>(target + i, source + i);
    }
    ptx::end_copy_group();
  };

#pragma unroll
  for (int fragment = 0; fragment < S::step_fragments; ++fragment) fetch_fragment(0, fragment);
  fetch_stage(0);
  fetch_stage(1);
  Fragment<R> window[S::window_fragments];
#pragma unroll
  for (int fragment = 0; fragment < S::blocks; ++fragment) {
    for_entries(8 * fragment, [&](int half, int r, const R* entry, bool exists) {
      window[fragment][half][r] = exists ? *entry : 0;
    });
  }

  for (int step = 0; step < pass.steps; ++step) {
#pragma unroll
    for (int own = 0; own < step_stages; ++own) {
      const int stage = step * step_stages + own;
      ptx::wait_for_older_copy_groups();
      __syncthreads();
      if (own == 0) {
#pragma unroll
        for (int i = 0; i < 4 * S::step_fragments; ++i)
          window[S::blocks + i / 4][i / 2 % 2][i % 2] = next_rows[i * warp_size];
      }
      if (own > 0 && own <= step_stages / 2) {
        constexpr int each = 2 * S::step_fragments / step_stages;
#pragma unroll
        for (int fragment = (own - 1) * each; fragment < own * each; ++fragment)
          fetch_fragment(step + 1, fragment);
      }
      fetch_stage(stage + 2);
#pragma unroll
      for (int i = 0; i < S::stage_blocks; ++i) {
        apply_block<T>(window + S::blocks - 1 - own * S::stage_blocks - i,
                       ring + stage % S::stages * S::stage_size + i * S::block_size);
      }
    }
#pragma unroll
    for (int fragment = 0; fragment < S::step_fragments; ++fragment)
      store(step * S::b + 8 * fragment, window[fragment]);
#pragma unroll
    for (int i = 0; i < 4 * S::blocks; ++i)
      window[i / 4][i / 2 % 2][i % 2] = window[S::step_fragments + i / 4][i / 2 % 2][i % 2];
  }
#pragma unroll
  for (int fragment = 0; fragment < S::blocks; ++fragment)
    store(pass.steps * S::b + 8 * fragment, window[fragment]);
  ptx::wait_for_all_copies();
}

}  // namespace

template <Scalar T>
void apply_sweeps(Cuda& worker, bool adjoint, Index origin, Tile<T> reflectors, Tile<T> z) {
  using S = SweepSizes<T>;
  using R = Real<T>;
  auto* const packed = static_cast<R*>(allocate_scratch(worker, apply_sweeps_scratch_bytes<T>(z.rows)));
  const Strided<R> parts{reinterpret_cast<R*>(z.data), z.rows, z.cols, S::parts * z.row_stride(),
                         S::parts * z.col_stride()};
  const Index all_warps = ceil_div(z.cols, S::columns);
  int warps = all_warps > Index{4} * multiprocessors(worker) ? max_warps : 4;
  while (S::shared_bytes(warps) > max_shared_bytes(worker)) warps /= 2;
  const Grid grid{static_cast<unsigned>(ceil_div(all_warps, warps)), static_cast<unsigned>(warps * warp_size),
                  false, S::shared_bytes(warps)};

  const Index lead = origin % 8;  // so that fragments start where the array's 32-byte memory sectors do
  const Index passes = ceil_div(lead + reflectors.cols, S::group);
  for (Index number = 0; number < passes; ++number) {
    const auto first = static_cast<int>((adjoint ? number : passes - 1 - number) * S::group - lead);
    const auto steps = static_cast<int>(ceil_div(z.rows - first, S::b));
    const Pass pass{first, steps, adjoint ? first + S::group - 2 + steps * S::b : first, adjoint ? -1 : 1};
    launch(worker, {static_cast<unsigned>(steps * S::blocks), 8 * warp_size}, pack<T>, pass,
           strided(reflectors), reflectors.orientation.conjugated != z.orientation.conjugated, packed);
    launch(worker, grid, slide<T>, pass, packed, parts);
  }
}

#define INSTANTIATE(T) template void apply_sweeps(Cuda&, bool, Index, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
