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

  /// Entry i of v, whose 1 is in row `first`, from that of x.
  __device__ N entry(int i, int first, N x) const {
    return i > first ? scale * (lift * x) : from_real<N>(i == first ? 1 : 0);
  }

  N tau;
  N scale;
  RealOf<N> beta;
  RealOf<N> lift;
};

/// Each warp has 32 rows of a strip.
template <class N>
struct InRegisters {
  static constexpr int most_rows = most_rows_in_registers<N>;
  static constexpr int width = most_rows / 4;

  constexpr explicit InRegisters(int order)
      : n(order), down((n + 31) / 32), across((n + width - 1) / width) {}

  constexpr int padded() const { return across * width; }
  constexpr int threads() const { return down * across > 1 ? 32 * down * across : n; }
  constexpr Index room() const {
    return room_for<N>(padded()) + room_for<N>(padded(), across) + room_for<N>(2 * width * down * across);
  }

  int n;
  int down;
  int across;
};

/// What one thread has of the matrix and of a column's vectors.
template <class N>
class ReducedStrip {
  using R = RealOf<N>;
  using Shape = InRegisters<N>;
  static constexpr int width = Shape::width;
  static constexpr int runs = Shape::most_rows / warp_size;  ///< of a vector's entries in one lane

 public:
  __device__ ReducedStrip(GpuCrew& crew, Plain<N> a)
      : n_(a.rows),
        shape_(n_),
        warp_(crew.warp()),
        top_(crew.rank / warp_size % shape_.down * warp_size),
        strip_(crew.rank / warp_size / shape_.down),
        column_(crew.take<N>(shape_.padded()).data),
        terms_(crew.take<N>(shape_.padded(), shape_.across)),
        lines_(crew.take<N>(2 * width * shape_.down * shape_.across).data +
               crew.rank / warp_size * 2 * width) {
    const int i = top_ + warp_.rank;
#pragma unroll
    for (int c = 0; c < width; ++c) {
      const int j = left() + c;
      const N stored = i < n_ && j < n_ ? a(max(i, j), min(i, j)) : zero<N>();
      own_[c] = i == j ? from_real<N>(real_part(stored)) : conjugate_if(i < j, stored);
    }
    for (int c = warp_.rank; c < 2 * width && reaches(0); c += warp_.size) lines_[c] = zero<N>();
  }

  /// Whether the warp has entries from this row and column on.
  __device__ bool reaches(int k) const {
    return top_ + warp_size > k && left() + width > k && strip_ < shape_.across;
  }
  __device__ bool is_last() const { return top_ + warp_size >= n_ && strip_ == shape_.across - 1; }
  __device__ const N* column() const { return column_; }

  /// Column k is the conjugate of row k, which few threads have.
  __device__ void publish_column(int k) const {
    if (top_ + warp_.rank != k || !reaches(k)) return;
#pragma unroll
    for (int first = 0; first < width; first += Run<N>::size) {
      Run<N> run;
#pragma unroll
      for (int c = 0; c < Run<N>::size; ++c) run.entries[c] = conj(own_[first + c]);
      store_run(column_ + left() + first, run);
    }
  }

  /// Makes the column's reflector, and the strip's terms of y = A v. The last warp stores v's tail.
  __device__ LiftedReflector<N> reflect(int k, N* tail) {
    for_entries([&](int run, int row) { v_[run] = row > k + 1 && row < n_ ? column_[row] : zero<N>(); });
    const auto squares_of = [&](R lift) {
      R squares = 0;
      for_entries([&](int run, int /*row*/) { squares += square(lift * v_[run]); });
      return sum(warp_, squares);
    };
    const auto h = LiftedReflector<N>::of(column_[k + 1], squares_of(1), squares_of);
    for_entries([&](int run, int row) {
      v_[run] = h.entry(row, k + 1, v_[run]);
      if (is_last() && row > k + 1 && row < n_) tail[row] = v_[run];
    });
    share(v_, lines_);

    N parts[] = {zero<N>(), zero<N>(), zero<N>(), zero<N>()};
#pragma unroll
    for (int first = 0; first < width; first += Run<N>::size) {
      const Run<N> run = load_run(lines_ + first);
#pragma unroll
      for (int c = 0; c < Run<N>::size; ++c)
        parts[(first + c) % 4] = add_product(parts[(first + c) % 4], own_[first + c], run.entries[c]);
    }
    if (top_ + warp_.rank < n_)
      terms_(top_ + warp_.rank, strip_) = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    return h;
  }

  /// A -= v wᴴ + w vᴴ, where w = tau y - |tau|² (yᴴ v) v / 2.
  __device__ void update(int k, N tau) {
    N w[runs];
    R product = 0;
    for_entries([&](int run, int row) {
      w[run] = zero<N>();
#pragma unroll
      for (int part = 0; part < Shape::most_rows / width; ++part) {
        if (row > k && row < n_ && (part + 1) * width > k + 1 && part < shape_.across)
          w[run] = w[run] + terms_(row, part);
      }
      product += real_part(conj(w[run]) * v_[run]);
    });
    const R half = sum(warp_, product) * square(tau) / 2;
    N own_v = zero<N>();
    N own_w = zero<N>();
    for_entries([&](int run, int /*row*/) {
      w[run] = tau * w[run] - half * v_[run];
      own_v = run * warp_size == top_ ? v_[run] : own_v;
      own_w = run * warp_size == top_ ? w[run] : own_w;
    });
    share(w, lines_ + width);
#pragma unroll
    for (int first = 0; first < width; first += Run<N>::size) {
      const Run<N> vs = load_run(lines_ + first);
      const Run<N> ws = load_run(lines_ + width + first);
#pragma unroll
      for (int c = 0; c < Run<N>::size; ++c)
        own_[first + c] = subtract_product(subtract_product(own_[first + c], own_v, conj(ws.entries[c])),
                                           own_w, conj(vs.entries[c]));
    }
  }

 private:
  __device__ int left() const { return strip_ * width; }

  template <class Visit>
  __device__ void for_entries(Visit visit) const {
#pragma unroll
    for (int run = 0; run < runs; ++run) visit(run, run * warp_size + warp_.rank);
  }

  /// Gives the whole warp a vector's entries at its columns.
  __device__ void share(const N (&vector)[runs], N* line) const {
    for_entries([&](int run, int row) {
      if (row >= left() && row < left() + width) line[row - left()] = vector[run];
    });
    warp_.sync();
  }

  int n_;
  Shape shape_;
  Lanes warp_;
  int top_;
  int strip_;
  N* column_;
  Plain<N> terms_;
  N* lines_;  ///< the warp's own, for v and w
  N own_[width];
  N v_[runs];
};

template <class N>
__device__ void hetd2(GpuCrew& crew, Plain<N> a, Plain<double> t, N* tau) {
  ReducedStrip<N> strip(crew, a);
  const bool reports = strip.is_last() && crew.warp().rank == 0;
  for (int k = 0; k < a.rows; ++k) {
    strip.publish_column(k);
    crew.sync();
    const bool has_work = k + 1 < a.rows && strip.reaches(k + 1);
    LiftedReflector<N> h{zero<N>(), zero<N>(), 0, 1};
    if (has_work) h = strip.reflect(k, a.column(k));
    if (reports) {
      t(k, 0) = real_part(strip.column()[k]);
      t(k, 1) = h.beta;
      tau[k] = h.tau;
    }
    crew.sync();
    if (has_work) strip.update(k, h.tau);
  }
}

template <class N, class W>
void reduce_in_registers(W& w, Plain<N> a, Plain<double> t, N* tau) {
  const InRegisters<N> shape(a.rows);
  w.for_each_crew({.threads = shape.threads(), .room = shape.room()},
                  [=] TEGULA_STEP(GpuCrew & crew) { hetd2(crew, crew(a), crew(t), crew(tau)); });
}

}  // namespace tegula::kernels::stacks
