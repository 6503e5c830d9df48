// Forward substitution with a small triangle. A warp keeps 16 columns of B in its registers, as fragments of
// eight rows. It solves for eight rows at a time, and subtracts them from the rest with matrix products.
#pragma once

#include "kernels/cuda/core/divisor.cuh"
#include "kernels/cuda/core/fragments.cuh"

namespace tegula::kernels {

/// One lane's part in B = L⁻¹ B.
template <class N>
class Substitution {
  using R = RealOf<N>;
  using M = Multiplier<R>;
  static constexpr int planes = std::floating_point<N> ? 1 : 2;  ///< real and imaginary parts lie apart
  static constexpr int fragments = 16 / planes;

 public:
  static constexpr int warps = 4;
  static constexpr int max_rows = 8 * fragments;
  static constexpr int cols_per_block = 16 * warps;

  struct Shared {
    R blocks[fragments * (fragments + 1) / 2][planes][64];  ///< of L below its diagonal, by columns
    Divisor<N> diagonal[max_rows];
  };

  /// With `flip`, L is conjugated, which is the same as conjugating B before and after.
  __device__ Substitution(Strided<N> b, bool flip, Shared& shared) : b_(b), flip_(flip), shared_(shared) {}

  __device__ void run(Strided<N> l, bool unit) {
    const int steps = static_cast<int>(ceil_div(b_.rows, 8));
    fetch_blocks(l, steps);
    load();
    invert_diagonal(l, unit);
    ptx::wait_for_all_copies();
    __syncthreads();
    if (first_col() >= b_.cols) return;
    const Square* column = shared_.blocks;
    for (int step = 0; step < steps; column += steps - step++) {
      Sums negated[planes];
      solve_first_fragment(step, *column, unit, negated);
      subtract_and_shift(negated, column, steps - step);
    }
  }

 private:
  using Sums = typename M::Sums;
  using Square = R[planes][64];  ///< 8 × 8 entries of L

  __device__ static int quad() { return static_cast<int>(threadIdx.x) % warp_size / 4; }
  __device__ static int in_quad() { return static_cast<int>(threadIdx.x) % 4; }
  __device__ static Index first_col() {
    return Index{blockIdx.x} * cols_per_block + threadIdx.x / warp_size * 16;
  }
  __device__ static R part(N x, int plane) { return reinterpret_cast<const R*>(&x)[plane]; }

  template <class PartOf>
  __device__ static N joined(PartOf part_of) {
    if constexpr (planes == 1) {
      return part_of(0);
    } else {
      return {part_of(0), part_of(1)};
    }
  }

  /// Past its last row, L continues as the identity.
  __device__ void fetch_blocks(Strided<N> l, int steps) {
    Square* column = shared_.blocks;
    for (int step = 0; step < steps; column += steps - step++) {
      for (int down = static_cast<int>(threadIdx.x) / warp_size; down < steps - step; down += warps) {
#pragma unroll
        for (int i = 0; i < 2 * planes; ++i) {
          const int k = in_quad() + 4 * (i / planes);
          const int row = 8 * (step + down) + quad();
          const bool exists = row < l.rows && row > 8 * step + k;
          const N* const entry = exists ? &l(row, 8 * step + k) : l.data;
          ptx::start_copy<sizeof(R)>(&column[down][i % planes][M::expanding_slot(quad(), k)],
                                     reinterpret_cast<const R*>(entry) + i % planes, exists);
        }
      }
    }
  }

  __device__ void invert_diagonal(Strided<N> l, bool unit) {
    static_assert(max_rows <= warps * warp_size);
    const int i = static_cast<int>(threadIdx.x);
    if (unit || i >= max_rows) return;
    shared_.diagonal[i] = Divisor<N>::of(i < l.rows ? l(i, i) : from_real<N>(1));
  }

  __device__ void load() {
#pragma unroll
    for (int i = 0; i < 4 * fragments; ++i) {
      const int row = 4 * (i / 2) + in_quad();
      const Index col = first_col() + 8 * (i % 2) + quad();
      const N entry = conjugate_if(flip_, row < b_.rows && col < b_.cols ? b_(row, col) : from_real<N>(0));
#pragma unroll
      for (int plane = 0; plane < planes; ++plane) x_[i / 4][plane][i % 2][i / 2 % 2] = part(entry, plane);
    }
  }

  /// The four lanes that share a column all solve for the whole of it, which spares them waiting for each
  /// other.
  __device__ void solve_first_fragment(int step, const Square& l, bool unit, Sums (&negated)[planes]) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      N x[8];
#pragma unroll
      for (int i = 0; i < 8; ++i)
        x[i] = joined([&](int plane) { return __shfl_sync(all_lanes, x_[0][plane][half][i / 4], i % 4, 4); });
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        if (!unit) x[k] = shared_.diagonal[8 * step + k].divide(x[k]);
#pragma unroll
        for (int i = k + 1; i < 8; ++i)
          x[i] = subtract_product(x[i], joined([&](int plane) { return l[plane][M::expanding_slot(i, k)]; }),
                                  x[k]);
      }

      N own[2] = {x[0], x[4]};
#pragma unroll
      for (int i = 1; i < 8; ++i) own[i / 4] = i % 4 == in_quad() ? x[i] : own[i / 4];
      const Index col = first_col() + 8 * half + quad();
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const int row = 8 * step + 4 * i + in_quad();
        if (row < b_.rows && col < b_.cols) b_(row, col) = conjugate_if(flip_, own[i]);
      }
      constexpr int held = std::extent_v<Sums, 1>;
#pragma unroll
      for (int i = 0; i < planes * held; ++i)
        negated[i / held][half][i % held] = -part(held == 8 ? x[i % held] : own[i % 2], i / held);
    }
  }

  /// The next fragment becomes the first, so that no register is indexed at run time.
  __device__ void subtract_and_shift(const Sums (&negated)[planes], const Square* column, int remaining) {
    Sums imaginary;
#pragma unroll
    for (int i = 0; i < 2 * int{std::extent_v<Sums, 1>}; ++i)
      imaginary[i % 2][i / 2] = -negated[planes - 1][i % 2][i / 2];
#pragma unroll
    for (int j = 1; j < fragments; ++j) {
      if (j >= remaining) break;
#pragma unroll
      for (int plane = 0; plane < planes; ++plane) {
#pragma unroll
        for (int i = 0; i < 4; ++i) x_[j - 1][plane][i / 2][i % 2] = x_[j][plane][i / 2][i % 2];
        M::expand(x_[j - 1][plane], negated[plane], column[j][0]);
      }
      if constexpr (planes == 2) {
        M::expand(x_[j - 1][0], imaginary, column[j][1]);
        M::expand(x_[j - 1][1], negated[0], column[j][1]);
      }
    }
  }

  Strided<N> b_;
  bool flip_;
  Shared& shared_;
  Fragment<R> x_[fragments][planes];
};

template <class N>
__global__ void __launch_bounds__(Substitution<N>::warps* warp_size)
    substitute(bool unit, bool flip, Strided<N> l, Strided<N> b) {
  Substitution<N>(b, flip, dynamic_shared<typename Substitution<N>::Shared>()).run(l, unit);
}

}  // namespace tegula::kernels
