// A panel of the reduction to tridiagonal form on a GPU, in place of latrd in kernels/stacks/reductions.hpp.
// A barrier across a cluster is slow, so a column takes only two: after its update, and after its products.
// For that, v is formed from the column wherever it is used, yᴴ v is summed with the products, and each block
// works out for itself the one entry of w that the next column's update needs.
#pragma once

#include "kernels/cuda/stacks/hetd2.cuh"
#include "kernels/cuda/stacks/products.cuh"

namespace tegula::kernels::stacks {

/// The v of a reflector, as the column that it is made from.
template <class N>
struct Implied {
  const N* x;
  LiftedReflector<N> h;
  int first;
};

/// One warp's square of a lower triangle gives terms to its rows and to its columns, and each half of the
/// diagonal. The first go to column `across` of `terms`, and the others to column `down` + 1. Returns the
/// lane's share of vᴴ A v.
///
/// A lane has 4 rows of 8 columns, so that it loads 16 bytes at a time and few sums cross the warp.
template <bool is_whole, class N>
__device__ RealOf<N> multiply_square(Plain<N> a, const Implied<N>& v, int down, int across, Plain<N> terms) {
  constexpr int per = Run<N>::size;
  constexpr int batch = sizeof(N) > 8 ? 2 : 8;  // columns that are loaded together
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int top = down * product_square;
  const int left = across * product_square;
  const auto row_of = [&](int place) { return (place / per * 8 + lane % 8) * per + place % per; };
  const N x_of_row = v.x[min(top + lane, a.rows - 1)];
  const N x_of_column = v.x[min(left + lane, a.rows - 1)];
  const auto v_at = [&](int i, N x) { return v.h.entry(i, v.first, is_whole || i < a.rows ? x : zero<N>()); };
  N to_rows[] = {zero<N>(), zero<N>(), zero<N>(), zero<N>()};
#pragma unroll 1
  for (int part = 0; part < 8; part += batch) {
    const int first = lane / 8 * 8 + part;
    Run<N> runs[batch][4 / per];
#pragma unroll
    for (int c = 0; c < batch; ++c) {
#pragma unroll
      for (int run = 0; run < 4 / per; ++run) {
        const int i = top + row_of(run * per);
        const int j = left + first + c;
        runs[c][run] = load_run(is_whole || (i < a.rows && i + per > j) ? &a(i, j) : a.data);
      }
    }
    N to_columns[batch];
#pragma unroll
    for (int place = 0; place < 4; ++place) {
      const int i = top + row_of(place);
      const N factor = from_lane(v_at(top + lane, x_of_row), row_of(place));
#pragma unroll
      for (int c = 0; c < batch; ++c) {
        N& entry = runs[c][place / per].entries[place % per];
        const int below = i < a.rows ? i - (left + first + c) : -1;
        if (!is_whole) entry = below > 0 ? entry : from_real<N>((below == 0 ? real_part(entry) : 0) / 2);
        to_columns[c] = place == 0 ? conj(entry) * factor : add_product(to_columns[c], conj(entry), factor);
      }
    }
    const N to_column = warp_sums<batch, 4>(to_columns);
    const int j = left + first + lane % 8 / (8 / batch);
    if (lane % (8 / batch) == 0 && (is_whole || j < a.rows)) terms(j, down + 1) = to_column;
#pragma unroll
    for (int c = 0; c < batch; ++c) {
      const N factor = from_lane(v_at(left + lane, x_of_column), first + c);
#pragma unroll
      for (int place = 0; place < 4; ++place)
        to_rows[place] = add_product(to_rows[place], runs[c][place / per].entries[place % per], factor);
    }
  }
  halve_sums<4, 16>(to_rows);
  halve_sums<2, 8>(to_rows);
  const N to_row = from_lane(to_rows[0], (lane / per / 8 * per + lane % per) * 8 + lane / per % 8);
  if (is_whole || top + lane < a.rows) terms(top + lane, across) = to_row;
  return 2 * real_part(conj(v_at(top + lane, x_of_row)) * to_row);
}

/// The terms of A v, and the thread's share of vᴴ A v. Every other product goes through
/// the squares backward, and so starts with those that are still in the cache.
template <class N>
__device__ RealOf<N> multiply_triangle(const GpuCrew& crew, Plain<N> a, const Implied<N>& v, Plain<N> terms) {
  const int side = (a.rows + product_square - 1) / product_square;
  const int live = side - v.first / product_square;
  const int squares = live * (live + 1) / 2;
  const int warps = crew.size / warp_size;
  RealOf<N> share = 0;
  // The first warps have had other products to do.
  for (int turn = warps - 1 - crew.rank / warp_size; turn < squares; turn += warps) {
    const int number = v.first % 2 == 0 ? turn : squares - 1 - turn;
    const auto odd = static_cast<float>(8 * number + 1);
    int from_right = static_cast<int>(odd * rsqrtf(odd) / 2 - 0.499F);
    from_right -= from_right * (from_right + 1) / 2 > number ? 1 : 0;
    const int across = side - 1 - from_right;
    const int down = across + number - from_right * (from_right + 1) / 2;
    const bool is_whole = down > across && (down + 1) * product_square <= a.rows;
    share += is_whole ? multiply_square<true>(a, v, down, across, terms)
                      : multiply_square<false>(a, v, down, across, terms);
  }
  return share;
}

/// Makes v and w of column k - 1, with this reflector and this vᴴ A v, and then updates column k. Returns the
/// thread's share of the squares of that column's tail.
template <class N>
__device__ RealOf<N> finish_column(GpuCrew& crew, const Panel<N>& panel, Plain<N> terms, Plain<N> factors,
                                   int k, LiftedReflector<N> h, RealOf<N> quadratic) {
  using R = RealOf<N>;
  constexpr int batch = sizeof(N) > 8 ? 8 : 16;
  const Plain<N> a = panel.a;
  const Plain<N> l = panel.l;
  const int earlier = 2 * (k - 1);
  const int first_square = k / product_square;
  const int end_square = (a.rows + product_square - 1) / product_square + 1;
  const auto for_batches = [&](Plain<N> matrix, int i, int begin, int end, auto visit) {
#pragma unroll 1
    for (; begin < end; begin += batch) {
      N loaded[batch];
#pragma unroll
      for (int c = 0; c < batch; ++c) loaded[c] = begin + c < end ? matrix(i, begin + c) : zero<N>();
#pragma unroll
      for (int c = 0; c < batch; ++c) visit(begin + c, loaded[c]);
    }
  };
  const auto row_of_terms = [&](int i) {
    N sums[] = {zero<N>(), zero<N>()};
    for_batches(terms, i, first_square, end_square, [&](int /*c*/, N term) {
      sums[0] = sums[0] + term;
      exchange(sums[0], sums[1]);
    });
    return sums[0] + sums[1];
  };

  // The block's last warp gives it Rᴴ v and row k of R, and behind them that row's w and the factor of v in
  // w.
  if (threadIdx.x >= blockDim.x - warp_size) {
    const int lane = static_cast<int>(threadIdx.x) % warp_size;
    N y = zero<N>();
    R waiting = 0;
#pragma unroll
    for (int c = lane; c < 2 * leaf; c += warp_size) {
      const N product = c < earlier ? panel.products[c] : zero<N>();
      const N entry = c < earlier ? l(k, c) : zero<N>();
      factors(c, 0) = product;
      factors(c ^ 1, 1) = conj(entry);
      y = subtract_product(y, entry, product);
      waiting += real_part(conj(from_partner(product, 1)) * product);
    }
#pragma unroll 2
    for (int j = first_square + lane; j < end_square; j += warp_size) y = y + terms(k, j);
    const R half = (quadratic - warp_sum(waiting)) * square(h.tau) / 2;
    y = warp_sum(y);
    if (lane == 0) {
      factors(2 * leaf, 0) = h.tau * y - from_real<N>(half);
      factors(2 * leaf, 1) = from_real<N>(half);
    }
  }
  const int first_row = crew.rank < k ? crew.rank + crew.size : crew.rank;
  const N first_sum = first_row < a.rows ? row_of_terms(first_row) : zero<N>();
  __syncthreads();

  const N w_of_k = factors(2 * leaf, 0);
  const bool has_next = 2 * k < l.cols;
  R squares = 0;
  for (int i = first_row; i < a.rows; i += crew.size) {
    const N column = a(i, k - 1);
    N x = a(i, k);
    N y = i == first_row ? first_sum : row_of_terms(i);
    for_batches(l, i, 0, earlier, [&](int c, N entry) {
      y = subtract_product(y, entry, factors(c, 0));
      x = subtract_product(x, entry, factors(c, 1));
    });
    const N v = h.entry(i, k, column);
    const N w = i == k ? w_of_k : h.tau * y - real_part(factors(2 * leaf, 1)) * v;
    l(i, earlier) = panel.r(i, earlier + 1) = a(i, k - 1) = v;
    l(i, earlier + 1) = panel.r(i, earlier) = w;
    if (!has_next) continue;
    a(i, k) = x = subtract_product(x - w, v, conj(w_of_k));
    if (i > k + 1) squares += square(x);
  }
  return squares;
}

/// The crew is whole blocks of at least a leaf's threads, and the panel is not the last.
template <class N>
__device__ void latrd(GpuCrew& crew, const Panel<N>& panel, Plain<N> terms) {
  using R = RealOf<N>;
  const Plain<N> a = panel.a;
  const Plain<N> factors = crew.take<N>(2 * leaf + 1, 2);
  const auto share_of_squares = [&](int k, R lift) {
    R own = 0;
    crew.for_rows(k + 2, a.rows, [&](int i) { own += square(lift * a(i, k)); });
    return own;
  };
  R squares = share_of_squares(0, 1);
  for (int k = 0; 2 * k < panel.l.cols; ++k) {
    const R tail = sum(crew, squares);
    const N* const x = a.column(k);
    const auto h =
        LiftedReflector<N>::of(x[k + 1], tail, [&](R lift) { return sum(crew, share_of_squares(k, lift)); });
    const Implied<N> v{x, h, k + 1};
    if (crew.rank == crew.size - 1) {
      panel.t(k, 0) = real_part(x[k]);
      panel.t(k, 1) = h.beta;
      panel.tau[k] = h.tau;
    }
    for_adjoint_products(
        crew, panel.r.columns(0, 2 * k), k + 2, x, [&](N entry) { return h.of_tail(entry); },
        [&](int j, N product) { panel.products[j] = product + conj(panel.r(k + 1, j)); });
    const R quadratic = sum(crew, multiply_triangle(crew, a, v, terms));
    squares = finish_column(crew, panel, terms, factors, k + 1, h, quadratic);
  }
}

}  // namespace tegula::kernels::stacks
