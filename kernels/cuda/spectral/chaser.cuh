// One step of a sweep, by one thread block. It works on a square D on the band's diagonal, and on the square
// to its left, the bulge:
// 1. The last step's reflector is applied to the bulge from the right.
// 2. A new reflector H clears the bulge's first column, and is applied to the rest of it from the left.
// 3. If D is Hermitian, D = Hᴴ D H. Otherwise D = Hᴴ D G, where one more reflector G clears D's first row.
#pragma once

#include "kernels/cuda/panels/reflector.cuh"

namespace tegula::kernels {

/// A thread keeps the rows lane, lane + 32, … of both squares, in its warp's columns. So a product with a
/// vector is a sum over the warps, and each warp's term of it, its share, goes through shared memory.
template <class N, int b, bool is_hermitian, bool lifts>
class Chaser {
 public:
  static constexpr bool is_for_small_entries = lifts;
  static constexpr int warps = 8;
  static constexpr int rows = b / warp_size;
  static constexpr int cols = b / warps;

  struct Shared {
    N bulge_shares[warps][b];
    N diagonal_shares[warps + 1][b];
    N first_column[b];
    N spread[warps][2][b];  ///< two vectors for each warp, whose lanes write by row and read by column
    N diagonal_row[b];      ///< D's first row, conjugated
    N diagonal_column[b];   ///< D's first column
  };

  __device__ explicit Chaser(Shared& shared) : shared_(shared) {}

  /// `bulge` is height × width and `diagonal` height × height, with columns `ld` apart. The reflectors from
  /// the left and from the right are kept unless their places are null.
  __device__ void step(N* bulge, N* diagonal, int height, int width, N* left, N* right) {
    load(bulge, diagonal, height, width);
    if (width == 1) forget();
    share_bulge_product();
    __syncthreads();
    const RealOf<N> beta = make_reflector();
    keep(left, height);
    share_diagonal_product();
    update_bulge(beta);
    for_entries([&](int r, int c, int i, int j) {
      if (i < height && j < width) bulge[i + j * ld] = bulge_[r][c];
    });
    if constexpr (is_hermitian) {
      __syncthreads();
      update_diagonal();
    } else {
      reflect_diagonal_rows();
      clear_first_row(lift_first_row());
      keep(right, height);
    }
    for_entries([&](int r, int c, int i, int j) {
      if (is_stored(i, j, height))
        diagonal[i + j * ld] =
            i == j && is_hermitian ? from_real<N>(real_part(diagonal_[r][c])) : diagonal_[r][c];
    });
  }

  static constexpr int above = is_hermitian ? 0 : b;  ///< the band's rows above the diagonal
  static constexpr int ld = above + 2 * b - 1;        ///< that makes the band look like a full matrix

 private:
  template <class Visit>
  __device__ void for_rows(Visit visit) const {
#pragma unroll
    for (int r = 0; r < rows; ++r) visit(r, r * warp_size + lane_);
  }

  template <class Visit>
  __device__ void for_entries(Visit visit) const {
#pragma unroll
    for (int c = 0; c < cols; ++c) for_rows([&](int r, int i) { visit(r, c, i, warp_ * cols + c); });
  }

  __device__ N v_at(int j) const { return shared_.spread[warp_][0][j]; }

  __device__ static bool is_stored(int i, int j, int height) {
    return i < height && (is_hermitian ? j <= i : j < height);
  }

  __device__ void keep(N* kept, int height) const {
    if (warp_ != 0 || kept == nullptr) return;
    for_rows([&](int r, int i) {
      if (i < height) kept[i] = i == 0 ? tau_ : v_[r];
    });
  }

  __device__ void load(const N* bulge, const N* diagonal, int height, int width) {
    for_entries([&](int r, int c, int i, int j) {
      bulge_[r][c] = i < height && j < width ? load_fresh(bulge + i + j * ld) : zero<N>();
    });
    for_entries([&](int r, int c, int i, int j) {
      diagonal_[r][c] = is_stored(i, j, height) ? load_fresh(diagonal + i + j * ld) : zero<N>();
    });
  }

  /// A sweep's first step has no reflector before it.
  __device__ void forget() {
    tau_ = zero<N>();
    for_rows([&](int /*r*/, int i) { shared_.spread[warp_][0][i] = zero<N>(); });
    __syncwarp();
  }

  __device__ void share_bulge_product() {
    N sums[rows];
    for_rows([&](int r, int /*i*/) { sums[r] = zero<N>(); });
    for_entries(
        [&](int r, int c, int /*i*/, int j) { sums[r] = add_product(sums[r], bulge_[r][c], v_at(j)); });
    for_rows([&](int r, int i) {
      shared_.bulge_shares[warp_][i] = sums[r];
      if (warp_ == 0) shared_.first_column[i] = bulge_[r][0];
    });
  }

  /// Finishes the old reflector and makes the new one. Each warp does so for itself, which saves a barrier.
  __device__ RealOf<N> make_reflector() {
    N y[rows];
    bool is_faint_here = true;
    for_rows([&](int r, int i) {
      y[r] = tau_ * sum_of<warps>(shared_.bulge_shares, i);
      v_[r] = shared_.first_column[i] - y[r];
      is_faint_here = is_faint_here && is_faint(v_[r], 0);
    });
    const bool is_lifted = lifts && __all_sync(all_lanes, is_faint_here) != 0;
    const RealOf<N> squares = lift(is_lifted);
    for_entries([&](int r, int c, int /*i*/, int j) {
      bulge_[r][c] = subtract_product(bulge_[r][c], y[r], conj(v_at(j)));
    });
    const Reflector<N> h = reflector_of<lifts>(from_lane(v_[0], 0), squares, is_lifted);
    adopt(h);
    return h.beta;
  }

  /// Lifts `v_` if that is wanted, and returns its tail's sum of squares.
  __device__ RealOf<N> lift(bool is_wanted) {
    RealOf<N> squares = 0;
    for_rows([&](int r, int i) {
      v_[r] = (is_wanted ? faint_lift<RealOf<N>> : 1) * v_[r];
      if (i > 0) squares += square(v_[r]);
    });
    return warp_sum(squares);
  }

  /// Makes `h` the current reflector: `v_` held the column that it clears, and now gets its vector.
  __device__ void adopt(const Reflector<N>& h) {
    tau_ = h.tau;
    __syncwarp();
    for_rows([&](int r, int i) {
      shared_.spread[warp_][0][i] = v_[r] = i == 0 ? from_real<N>(1) : h.scale * v_[r];
    });
    __syncwarp();
  }

  /// Leaves vᴴ times the bulge in spread[warp][1]. If D is Hermitian, the rows of diagonal_shares then add up
  /// to D v. Otherwise its last row is vᴴ D.
  __device__ void share_diagonal_product() {
    N by_row[rows];
    N by_column[2 * cols];
#pragma unroll
    for (N& sum : by_column) sum = zero<N>();
    for_rows([&](int r, int /*i*/) { by_row[r] = zero<N>(); });
    for_entries([&](int r, int c, int i, int j) {
      by_row[r] = add_product(by_row[r], diagonal_[r][c], v_at(j));
      by_column[c] = add_product(by_column[c], conj(v_[r]), bulge_[r][c]);
      N& sum = by_column[cols + c];
      sum = is_hermitian ? add_product(sum, conj(diagonal_[r][c]), i == j ? zero<N>() : v_[r])
                         : add_product(sum, conj(v_[r]), diagonal_[r][c]);
    });
    if constexpr (is_hermitian)
      for_rows([&](int r, int i) { shared_.diagonal_shares[warp_][i] = by_row[r]; });
    const N sum = warp_sums<2 * cols>(by_column);
    constexpr int run = warp_size / (2 * cols);
    N* const sums = lane_ < warp_size / 2 ? shared_.spread[warp_][1] : shared_.diagonal_shares[warps];
    if (lane_ % run == 0) sums[warp_ * cols + lane_ / run % cols] = sum;
    __syncwarp();
  }

  __device__ void update_bulge(RealOf<N> beta) {
    N scaled[rows];
    for_rows([&](int r, int /*i*/) { scaled[r] = conj(tau_) * v_[r]; });
    for_entries([&](int r, int c, int i, int j) {
      bulge_[r][c] = subtract_product(bulge_[r][c], scaled[r], shared_.spread[warp_][1][j]);
      if (j == 0) bulge_[r][c] = from_real<N>(i == 0 ? beta : 0);
    });
  }

  __device__ void update_diagonal() {
    N w[rows];
    RealOf<N> form = 0;  // vᴴ D v
    for_rows([&](int r, int i) {
      w[r] = sum_of<warps + 1>(shared_.diagonal_shares, i);
      form += real_part(conj(v_[r]) * w[r]);
    });
    const RealOf<N> factor = real_part(conj(tau_) * tau_) * warp_sum(form) / 2;
    for_rows([&](int r, int i) { shared_.spread[warp_][1][i] = w[r] = tau_ * w[r] - factor * v_[r]; });
    __syncwarp();
    for_entries([&](int r, int c, int /*i*/, int j) {
      diagonal_[r][c] = subtract_product(
          subtract_product(diagonal_[r][c], v_[r], conj(shared_.spread[warp_][1][j])), w[r], conj(v_at(j)));
    });
  }

  /// D = Hᴴ D. It then shares D x without its first term, where x is the first row's adjoint. The first entry
  /// of that is the sum of squares from which x's reflector is made, so one barrier serves both.
  __device__ void reflect_diagonal_rows() {
    N scaled[rows];
    for_rows([&](int r, int /*i*/) { scaled[r] = conj(tau_) * v_[r]; });
    for_entries([&](int r, int c, int i, int j) {
      diagonal_[r][c] = subtract_product(diagonal_[r][c], scaled[r], shared_.diagonal_shares[warps][j]);
      if (i == 0) shared_.diagonal_row[j] = conj(diagonal_[r][c]);
      if (j == 0) shared_.diagonal_column[i] = diagonal_[r][c];
    });
    __syncwarp();
    share_row_product(1);
  }

  /// Ends with a barrier. Says whether the first row is faint, and D x has been shared again with x lifted.
  __device__ bool lift_first_row() {
    if constexpr (!lifts) {
      __syncthreads();
      return false;
    }
    const N own = shared_.diagonal_row[warp_ * cols + lane_ % cols];
    if (__syncthreads_and(is_faint(own, 0)) == 0) return false;
    share_row_product(faint_lift<RealOf<N>>);
    __syncthreads();
    return true;
  }

  __device__ void share_row_product(RealOf<N> factor) {
    N sums[rows];
    for_rows([&](int r, int /*i*/) { sums[r] = zero<N>(); });
    for_entries([&](int r, int c, int /*i*/, int j) {
      if (j > 0) sums[r] = add_product(sums[r], diagonal_[r][c], factor * shared_.diagonal_row[j]);
    });
    for_rows([&](int r, int i) { shared_.diagonal_shares[warp_][i] = sums[r]; });
  }

  /// D = D G, where G is the reflector that the next step finds.
  __device__ void clear_first_row(bool is_lifted) {
    N y[rows];
    for_rows([&](int r, int i) {
      y[r] = sum_of<warps>(shared_.diagonal_shares, i);
      v_[r] = shared_.diagonal_row[i];
    });
    const RealOf<N> squares = is_lifted ? lift(true) : real_part(from_lane(y[0], 0));
    const Reflector<N> g =
        reflector_of<lifts>(is_lifted ? from_lane(v_[0], 0) : shared_.diagonal_row[0], squares, is_lifted);
    adopt(g);
    for_rows([&](int r, int i) { y[r] = tau_ * add_product(shared_.diagonal_column[i], g.scale, y[r]); });
    for_entries([&](int r, int c, int i, int j) {
      diagonal_[r][c] = subtract_product(diagonal_[r][c], y[r], conj(v_at(j)));
      if (i == 0) diagonal_[r][c] = from_real<N>(j == 0 ? g.beta : 0);
    });
  }

  template <int count>
  __device__ static N sum_of(const N (*shares)[b], int i) {
    if constexpr (count == 1) {
      return shares[0][i];
    } else {
      return sum_of<count / 2>(shares, i) + sum_of<count - count / 2>(shares + count / 2, i);
    }
  }

  Shared& shared_;
  const int lane_ = static_cast<int>(threadIdx.x) % warp_size;
  const int warp_ = static_cast<int>(threadIdx.x) / warp_size;
  N bulge_[rows][cols];
  N diagonal_[rows][cols];  ///< if Hermitian, its lower triangle
  N v_[rows];
  N tau_;
};

}  // namespace tegula::kernels
