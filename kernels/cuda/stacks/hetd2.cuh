// The end of the reduction to tridiagonal form on a GPU, with both triangles in the registers of one crew. A
// warp has 32 rows of some columns. Each warp makes every reflector for itself, so a column takes two
// barriers.
#pragma once

#include "kernels/cuda/panels/reflector.cuh"
#include "kernels/cuda/stacks/crew.cuh"
#include "kernels/stacks/reductions.hpp"

namespace tegula::kernels::stacks {

/// The reflector of x = (alpha, tail), and the factor by which the tail was lifted.
template <class N>
struct LiftedReflector {
  /// squares_of(lift) sums those of the lifted tail.
  template <class SquaresOf>
  __device__ static LiftedReflector of(N alpha, RealOf<N> tail_squares, SquaresOf squares_of) {
    const bool lifts = is_faint(alpha, tail_squares);
    const RealOf<N> lift = lifts ? faint_lift<RealOf<N>> : 1;
    if (lifts) tail_squares = squares_of(lift);
    const kernels::Reflector<N> h = reflector_of<true>(lift * alpha, tail_squares, lifts);
    return {h.tau, h.scale, h.beta, lift};
  }

  __device__ N of_tail(N x) const { return scale * (lift * x); }
  /// Entry i of v, whose 1 is in row `first`, from that of x.
  __device__ N entry(int i, int first, N x) const {
    return of_tail(i > first ? x : zero<N>()) + from_real<N>(i == first ? 1 : 0);
  }

  N tau;
  N scale;
  RealOf<N> beta;
  RealOf<N> lift;
};

/// Each warp has 32 rows of a strip of columns.
template <class N>
struct InRegisters {
  static constexpr int most_rows = most_rows_in_registers<N>;
  static constexpr int most_strips = 4;
  static constexpr int width = most_rows / most_strips;

  constexpr explicit InRegisters(int order)
      : n(order), down((n + 31) / 32), across((n + width - 1) / width) {}

  constexpr int warps() const { return down * across; }
  constexpr int threads() const { return warps() > 1 ? 32 * warps() : n; }
  constexpr Index room() const {
    return room_for<N>(32 * down) + room_for<N>(32 * down, most_strips) + room_for<N>(2 * width * warps()) +
           room_for<RealOf<N>>(warps());
  }

  int n;
  int down;
  int across;
};

/// What one thread has of the matrix and of a column's vectors. Its lane also stands for one of the strip's
/// columns.
template <class N>
class ReducedStrip {
  using R = RealOf<N>;
  using Shape = InRegisters<N>;
  static constexpr int width = Shape::width;

 public:
  __device__ ReducedStrip(GpuCrew& crew, Plain<N> a, Shape shape)
      : n_(a.rows),
        warps_(shape.warps()),
        warp_(crew.warp()),
        number_(crew.rank / warp_size),
        i_(number_ % shape.down * warp_size + warp_.rank),
        strip_(number_ / shape.down),
        column_(crew.take<N>(warp_size * shape.down).data),
        terms_(crew.take<N>(warp_size * shape.down, Shape::most_strips)),
        lines_(crew.take<N>(2 * width * warps_).data + number_ * 2 * width),
        products_(crew.take<R>(warps_).data) {
    crew.for_rows(0, terms_.ld * terms_.cols, [&](int place) { terms_.data[place] = zero<N>(); });
    for (int c = warp_.rank; c < 2 * width && number_ < warps_; c += warp_.size) lines_[c] = zero<N>();
#pragma unroll
    for (int c = 0; c < width; ++c) {
      const int j = left() + c;
      own_[c] = max(i_, j) < n_ ? a(max(i_, j), min(i_, j)) : zero<N>();
    }
#pragma unroll
    for (int c = 0; c < width; ++c)
      own_[c] = i_ == left() + c ? from_real<N>(real_part(own_[c])) : conjugate_if(i_ < left() + c, own_[c]);
  }

  /// Whether the warp has entries from this row and column on.
  __device__ bool reaches(int k) const {
    return (i_ | (warp_size - 1)) >= k && left() + width > k && number_ < warps_;
  }
  __device__ bool reports() const { return number_ == warps_ - 1 && warp_.rank == 0; }
  __device__ const N* column() const { return column_; }

  /// Column k is the conjugate of row k, which few threads have.
  __device__ void publish_column(int k) const {
    if (i_ != k || !reaches(k)) return;
#pragma unroll
    for (int first = 0; first < width; first += Run<N>::size) {
      Run<N> run;
#pragma unroll
      for (int c = 0; c < Run<N>::size; ++c) run.entries[c] = conj(own_[first + c]);
      store_run(column_ + left() + first, run);
    }
  }

  /// Makes the column's reflector, stores its tail, and leaves the warp's terms of y = A v and of yᴴ v.
  __device__ LiftedReflector<N> reflect(int k, N* tail) {
    const auto x_at = [&](int row) { return row > k + 1 && row < n_ ? column_[row] : zero<N>(); };
    const auto squares_of = [&](R lift) {
      R squares = 0;
#pragma unroll
      for (int top = 0; top < Shape::most_rows; top += warp_size)
        squares += square(lift * x_at(top + warp_.rank));
      return sum(warp_, squares);
    };
    const auto h = LiftedReflector<N>::of(column_[k + 1], squares_of(1), squares_of);
    v_of_row_ = h.entry(i_, k + 1, x_at(i_));
    if (warp_.rank < width) lines_[warp_.rank] = h.entry(own_column(), k + 1, x_at(own_column()));
    if (left() + width >= n_ && i_ > k + 1 && i_ < n_) tail[i_] = v_of_row_;
    warp_.sync();

    N parts[] = {zero<N>(), zero<N>()};
#pragma unroll
    for (int first = 0; first < width; first += Run<N>::size) {
      const Run<N> run = load_run(lines_ + first);
#pragma unroll
      for (int c = 0; c < Run<N>::size; ++c)
        parts[(first + c) % 2] = add_product(parts[(first + c) % 2], own_[first + c], run.entries[c]);
    }
    const N term = parts[0] + parts[1];
    leave(term, sum(warp_, real_part(conj(term) * v_of_row_)));
    return h;
  }

  __device__ void leave(N term, R product) const {
    if (number_ >= warps_) return;
    terms_(i_, strip_) = term;
    if (warp_.rank == 0) products_[number_] = product;
  }

  /// A -= v wᴴ + w vᴴ, where w = tau y - |tau|² (yᴴ v) v / 2.
  __device__ void update(N tau) {
    const R product =
        warps_ == 1 ? products_[0] : warp_sum<16>(warp_.rank % 16 < warps_ ? products_[warp_.rank % 16] : 0);
    const R half = product * square(tau) / 2;
    const auto w_at = [&](int row, N v) {
      return tau * ((terms_(row, 0) + terms_(row, 1)) + (terms_(row, 2) + terms_(row, 3))) - half * v;
    };
    const N w_of_row = w_at(i_, v_of_row_);
    if (warp_.rank < width) lines_[width + warp_.rank] = w_at(own_column(), lines_[warp_.rank]);
    warp_.sync();
    subtract(w_of_row, lines_);
    subtract(v_of_row_, lines_ + width);
  }

 private:
  __device__ int left() const { return strip_ * width; }
  __device__ int own_column() const { return left() + warp_.rank; }

  __device__ void subtract(N factor, const N* line) {
#pragma unroll
    for (int first = 0; first < width; first += Run<N>::size) {
      const Run<N> run = load_run(line + first);
#pragma unroll
      for (int c = 0; c < Run<N>::size; ++c)
        own_[first + c] = subtract_product(own_[first + c], factor, conj(run.entries[c]));
    }
  }

  int n_;
  int warps_;
  Lanes warp_;
  int number_;  ///< of the warp
  int i_;
  int strip_;
  N* column_;
  Plain<N> terms_;
  N* lines_;  ///< the warp's own, for v and w at its columns
  R* products_;
  N own_[width];
  N v_of_row_;
};

template <class N>
__device__ void hetd2(GpuCrew& crew, Plain<N> a, Plain<double> t, N* tau) {
  ReducedStrip<N> strip(crew, a, InRegisters<N>(a.rows));
  for (int k = 0; k < a.rows; ++k) {
    strip.publish_column(k);
    crew.sync();
    const bool has_work = k + 1 < a.rows && strip.reaches(k + 1);
    LiftedReflector<N> h{zero<N>(), zero<N>(), 0, 1};
    if (has_work) {
      h = strip.reflect(k, a.column(k));
    } else {
      strip.leave(zero<N>(), 0);
    }
    if (strip.reports()) {
      t(k, 0) = real_part(strip.column()[k]);
      t(k, 1) = h.beta;
      tau[k] = h.tau;
    }
    crew.sync();
    if (has_work) strip.update(h.tau);
  }
}

template <class N, class W>
void reduce_in_registers(W& w, Plain<N> a, Plain<double> t, N* tau) {
  const InRegisters<N> shape(a.rows);
  // In single precision, two blocks fit a multiprocessor.
  w.template for_each_crew<sizeof(N) == 4 ? 2 * most_threads : most_threads>(
      {.threads = shape.threads(), .room = shape.room()},
      [=] TEGULA_STEP(GpuCrew & crew) { hetd2(crew, crew(a), crew(t), crew(tau)); });
}

}  // namespace tegula::kernels::stacks
