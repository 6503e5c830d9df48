// The panel of the one-stage reduction as one cooperative kernel, with three barriers over the grid for each
// column. The product with the trailing matrix reads each entry of the lower triangle once, for its row and
// its column, and the partial sums are added in a fixed order.
#include <bit>

#include "kernels/cuda/panels/reflector.cuh"
#include "kernels/spectral/one_stage.hpp"

namespace tegula::kernels {
namespace {

constexpr int warps = 16;
constexpr int threads = warps * warp_size;
/// A warp multiplies by a patch of this height, a few columns at a time.
constexpr int patch_height = 128;

template <class N>
struct Panel {
  Strided<N> a;
  Strided<N> l;
  Strided<N> r;
  N* tau;
  int count;
  int patch_width;         ///< it divides the height
  Strided<N> row_sums;     ///< a column for each column of patches
  Strided<N> column_sums;  ///< a column for each row of patches
  N* y;
  N* projections;     ///< Rᴴ v
  RealOf<N>* shares;  ///< each block's part of a norm, and after those, of vᴴ A v
  unsigned* arrivals;
};

template <class N>
class PanelReduction {
  using R = RealOf<N>;

 public:
  __device__ PanelReduction(const Panel<N>& panel, N (*partial)[warp_size]) : p_(panel), partial_(partial) {}

  __device__ void run() {
    N tau = zero<N>();
    for (int k = 0;; ++k) {
      update_column(k, tau);
      if (k == p_.count) return;
      wait_for_grid();
      const Reflector<N> h = make_reflector(k);
      project(k, h.scale);
      multiply(k, h.scale);
      wait_for_grid();
      gather(k, h);
      wait_for_grid();
      tau = h.tau;
    }
  }

 private:
  __device__ void wait_for_grid() {
    __syncthreads();
    expected_ += gridDim.x;
    if (threadIdx.x == 0 && gridDim.x > 1) {
      ptx::increment_releasing(p_.arrivals);
      for (unsigned arrived = 0; arrived < expected_;) arrived = ptx::load_acquiring(p_.arrivals);
    }
    __syncthreads();
  }

  __device__ R total(const R* shares) const {
    R sum = 0;
#pragma unroll 5
    for (unsigned block = lane_; block < gridDim.x; block += warp_size) sum += load_fresh(shares + block);
    return warp_sum(sum);
  }

  /// The first warp gets each lane's sum over the block's warps.
  __device__ N sum_over_warps(N x) const {
    __syncthreads();
    partial_[warp_][lane_] = x;
    __syncthreads();
    if (warp_ > 0) return x;
#pragma unroll
    for (int other = 1; other < warps; ++other) x = x + partial_[other][lane_];
    return x;
  }

  /// Calls visit(i, whether i counts) for the block's runs of 32 rows, from row `first` on.
  template <class Visit>
  __device__ void for_own_rows(int first, Visit visit) const {
    for (int top = static_cast<int>(blockIdx.x) * warp_size; top < m_;
         top += static_cast<int>(gridDim.x) * warp_size) {
      if (top + warp_size > first) visit(top + lane_, top + lane_ >= first && top + lane_ < m_);
    }
  }

  __device__ N v_at(int k, N scale, int i) const {
    if (i <= k + 1 || i >= m_) return from_real<N>(i == k + 1 ? 1 : 0);
    return scale * load_fresh(&p_.a(i, k));
  }

  /// Finishes the last w, and gives column k the panel's updates.
  __device__ void update_column(int k, N tau) const {
    const int last = 2 * k - 2;
    const bool has_last = k > 0 && warp_ == 0;
    const N diagonal_y = has_last ? load_fresh(p_.y + k) : zero<N>();
    const R factor = has_last ? real_part(conj(tau) * tau) * total(p_.shares + gridDim.x) / 2 : 0;
    R squares = 0;
    for_own_rows(k, [&](int i, bool counts) {
      N sum = zero<N>();
      if (counts && has_last) {
        const N v = load_fresh(&p_.l(i, last));
        const N w = tau * load_fresh(p_.y + i) - factor * v;
        p_.l(i, last + 1) = p_.r(i, last) = w;
        sum = -add_product(w, v, conj(tau * diagonal_y - from_real<N>(factor)));
      }
      if (k == p_.count) return;
      if (counts && warp_ == 1) sum = load_fresh(&p_.a(i, k));
#pragma unroll 4
      for (int j = warps - 1 - warp_; j < last && counts; j += warps)
        sum = subtract_product(sum, load_fresh(&p_.l(i, j)), conj(load_fresh(&p_.r(k, j))));
      sum = sum_over_warps(sum);
      if (!counts || warp_ > 0) return;
      p_.a(i, k) = i == k ? from_real<N>(real_part(sum)) : sum;
      if (i > k + 1) squares += square(sum);
    });
    squares = warp_sum(squares);
    if (threadIdx.x == 0) p_.shares[blockIdx.x] = squares;
  }

  /// A faint column is not lifted in memory: each warp sums its lifted squares for itself, and the lift goes
  /// into the reflector's scale.
  __device__ Reflector<N> make_reflector(int k) const {
    const N alpha = load_fresh(&p_.a(k + 1, k));
    const R squares = total(p_.shares);
    if (!is_faint(alpha, squares)) return reflector_of<true>(alpha, squares, false);
    R lifted = 0;
#pragma unroll 4
    for (int i = k + 2 + lane_; i < m_; i += warp_size)
      lifted += square(faint_lift<R> * load_fresh(&p_.a(i, k)));
    Reflector<N> h = reflector_of<true>(faint_lift<R> * alpha, warp_sum(lifted), true);
    h.scale = faint_lift<R> * h.scale;
    return h;
  }

  __device__ void project(int k, N scale) const {
    for (int j = static_cast<int>(gridDim.x - 1 - blockIdx.x); j < 2 * k; j += static_cast<int>(gridDim.x)) {
      N sum = zero<N>();
#pragma unroll 4
      for (int i = k + 1 + static_cast<int>(threadIdx.x); i < m_; i += threads)
        sum = add_product(sum, conj(load_fresh(&p_.r(i, j))), v_at(k, scale, i));
      sum = warp_sum(sum_over_warps(sum));
      if (threadIdx.x == 0) p_.projections[j] = sum;
    }
  }

  __device__ void multiply(int k, N scale) const {
    const int first_row = (k + 1) / patch_height;
    const int patch_rows = (m_ + patch_height - 1) / patch_height - first_row;
    const int per_square = patch_height / p_.patch_width;
    const int patches = patch_rows * (patch_rows + 1) / 2 * per_square;
    for (int number = warp_ * static_cast<int>(gridDim.x) + static_cast<int>(blockIdx.x); number < patches;
         number += warps * static_cast<int>(gridDim.x)) {
      const int patch = k % 2 == 0 ? number : patches - 1 - number;  // begin with what the cache still has
      const int square = patch / per_square;
      int row = static_cast<int>((sqrtf(8.0F * static_cast<float>(square) + 1) - 1) / 2);
      if (row * (row + 1) / 2 > square) --row;
      if ((row + 1) * (row + 2) / 2 <= square) ++row;
      const int column = patch + (first_row - row * (row + 1) / 2) * per_square;
      const int left = column * p_.patch_width;
      if (left + p_.patch_width > k + 1 && left < m_) multiply_patch(k, scale, first_row + row, column);
    }
  }

  __device__ void multiply_patch(int k, N scale, int row, int column) const {
    constexpr int rows = patch_height / warp_size;
    constexpr int cols = sizeof(N) > 8 ? 2 : 4;
    const int top = row * patch_height + lane_;
    N v[rows];
    N by_row[rows];
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      v[r] = v_at(k, scale, top + r * warp_size);
      by_row[r] = zero<N>();
    }
    for (int left = column * p_.patch_width; left < (column + 1) * p_.patch_width; left += cols) {
      N entries[cols][rows];
      N across[cols];
#pragma unroll
      for (int c = 0; c < cols; ++c) {
        const int j = left + c;
        const N* const start = p_.a.data + j * p_.a.col_stride + top;
        across[c] = j > k + 1 && j < m_ ? load_fresh(&p_.a(j, k)) : zero<N>();
#pragma unroll
        for (int r = 0; r < rows; ++r) {
          const int i = top + r * warp_size;
          entries[c][r] = j > k && i >= j && i < m_ ? load_fresh(start + r * warp_size) : zero<N>();
        }
      }
      N by_column[cols];
#pragma unroll
      for (int c = 0; c < cols; ++c) {
        const N factor = left + c == k + 1 ? from_real<N>(1) : scale * across[c];
        by_column[c] = zero<N>();
#pragma unroll
        for (int r = 0; r < rows; ++r) {
          const bool is_diagonal = top + r * warp_size == left + c;  // it is counted twice
          const N entry = is_diagonal ? from_real<N>(real_part(entries[c][r]) / 2) : entries[c][r];
          by_row[r] = add_product(by_row[r], entry, factor);
          by_column[c] = add_product(by_column[c], conj(entry), v[r]);
        }
      }
      const N sum = warp_sums<cols>(by_column);
      if (lane_ % (warp_size / cols) == 0) p_.column_sums(left + lane_ / (warp_size / cols), row) = sum;
    }
#pragma unroll
    for (int r = 0; r < rows; ++r) p_.row_sums(top + r * warp_size, column) = by_row[r];
  }

  /// y = (A - L Rᴴ) v, and v goes to its places.
  __device__ void gather(int k, const Reflector<N>& h) const {
    R form = 0;
    for_own_rows(k + 1, [&](int i, bool counts) {
      N sum = zero<N>();
      const N v = warp_ == 0 ? v_at(k, h.scale, i) : zero<N>();
      if (counts) {
        const int row = i / patch_height;
        const int end = (min((row + 1) * patch_height, m_) + p_.patch_width - 1) / p_.patch_width;
#pragma unroll 8
        for (int j = (k + 1) / p_.patch_width + warp_; j < end; j += warps)
          sum = sum + load_fresh(&p_.row_sums(i, j));
#pragma unroll 4
        for (int j = row + warp_; j * patch_height < m_; j += warps)
          sum = sum + load_fresh(&p_.column_sums(i, j));
#pragma unroll 4
        for (int j = warp_; j < 2 * k; j += warps)
          sum = subtract_product(sum, load_fresh(&p_.l(i, j)), load_fresh(p_.projections + j));
      }
      sum = sum_over_warps(sum);
      if (!counts || warp_ > 0) return;
      p_.y[i] = sum;
      p_.l(i, 2 * k) = p_.r(i, 2 * k + 1) = v;
      p_.a(i, k) = i == k + 1 ? from_real<N>(h.beta) : v;
      form += real_part(conj(v) * sum);
    });
    form = warp_sum(form);
    if (threadIdx.x == 0) p_.shares[gridDim.x + blockIdx.x] = form;
    if (threadIdx.x == 0 && blockIdx.x == 0) p_.tau[k] = h.tau;
  }

  const Panel<N>& p_;
  N (*partial_)[warp_size];
  const int m_ = static_cast<int>(p_.a.rows);
  const int lane_ = static_cast<int>(threadIdx.x) % warp_size;
  const int warp_ = static_cast<int>(threadIdx.x) / warp_size;
  unsigned expected_ = 0;
};

template <class N>
__global__ void __launch_bounds__(threads, 1) reduce(const __grid_constant__ Panel<N> panel) {
  __shared__ N partial[warps][warp_size];
  PanelReduction<N>(panel, partial).run();
}

}  // namespace

template <Scalar T>
void latrd(Cuda& worker, Tile<T> a, Index count, T* tau, Tile<T> l, Tile<T> r) {
  const Index m = a.rows;
  const Index blocks = std::min<Index>(ceil_div(m, 4), multiprocessors(worker));
  // Narrow patches give each warp work, and wide ones give fewer sums to add.
  const auto width =
      std::clamp<Index>(static_cast<Index>(std::bit_ceil<std::uint64_t>(ceil_div(m, 256))), 4, patch_height);
  const auto array = [&](Index rows, Index cols) { return strided(scratch<T>(worker, rows, cols)); };
  const Index padded = round_up(m, patch_height);
  const Panel<Number<T>> panel{strided(a),
                               strided(l),
                               strided(r),
                               reinterpret_cast<Number<T>*>(tau),
                               static_cast<int>(count),
                               static_cast<int>(width),
                               array(padded, ceil_div(m, width)),
                               array(padded, padded / patch_height),
                               array(m, 1).data,
                               array(2 * count, 1).data,
                               scratch<Real<T>>(worker, 2 * blocks, 1).data,
                               scratch<unsigned>(worker, 1, 1).data};
  fill_bytes(worker, panel.arrivals, 0, sizeof(unsigned));
  launch(worker, {static_cast<unsigned>(blocks), threads, true}, reduce<Number<T>>, panel);
}

#define INSTANTIATE(T) template void latrd(Cuda&, Tile<T>, Index, T*, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
