// Householder reflectors, as kernels/panels/householder.hpp defines them, and products with them.
#pragma once

#include "kernels/panels/householder.hpp"
#include "kernels/stacks/operands.hpp"

namespace tegula::kernels::stacks {

template <class N>
struct Reflector {
  N tau;
  RealOf<N> beta;
  Wide<N> scale;
  double lift;

  /// The entry of v that stands for an entry of the tail.
  TEGULA_STEP N of_tail(N x) const { return converted<N>(scale * (lift * converted<Wide<N>>(x))); }
};

/// The reflector of x from `first` to before `end`. Each thread must have written its own rows. It syncs, and
/// x[first] must stay until the next sync.
template <class Crew, class N>
TEGULA_STEP Reflector<N> make_reflector(Crew& crew, const N* x, int first, int end) {
  const auto tail_squares = [&](double lift) {
    double own = 0;
    crew.for_rows(first + 1, end, [&](int i) { own += square(lift * converted<Wide<N>>(x[i])); });
    return sum(crew, own);
  };
  double tail = tail_squares(1);
  auto alpha = converted<Wide<N>>(x[first]);
  const bool is_faint = std::same_as<RealOf<N>, double> && tail + square(alpha) < faint_squares<double>;
  const double lift = is_faint ? faint_lift<double> : 1;
  if (is_faint) {
    tail = tail_squares(lift);
    alpha = lift * alpha;
  }
  const double re = real_part(alpha);
  const double rest = tail + square(alpha - from_real<Wide<N>>(re));
  const double unlift = is_faint ? 1 / faint_lift<double> : 1;
  if (rest <= (is_faint ? negligible_squares<double> : 0))
    return {zero<N>(), static_cast<RealOf<N>>(re * unlift), zero<Wide<N>>(), 1};
  const double away = std::copysign(std::sqrt(re * re + rest), re);
  const Wide<N> apart = alpha + from_real<Wide<N>>(away);
  return {converted<N>(divided(apart, from_real<Wide<N>>(away))), static_cast<RealOf<N>>(-away * unlift),
          (1 / square(apart)) * conj(apart), lift};
}

/// c = (I - tau v vᴴ) c, where v has its 1 in row `first`, whatever is stored there.
template <class Group, class N>
TEGULA_STEP void reflect(Group& group, N tau, const N* v, int first, int end, N* c) {
  const auto entry = [&](int i) { return i == first ? from_real<N>(1) : v[i]; };
  auto own = zero<Wide<N>>();
  group.for_rows(first, end, [&](int i) { own = own + converted<Wide<N>>(conj(entry(i)) * c[i]); });
  const N factor = tau * converted<N>(sum(group, own));
  group.for_rows(first, end, [&](int i) { c[i] = subtract_product(c[i], factor, entry(i)); });
}

/// Q = H₁ H₂ …, with the tail of Hⱼ in column j below row j + `shift`.
template <class N>
struct Reflectors {
  Plain<N> v;
  const N* tau;
  int shift = 0;
};

/// One reflector after the other, for short ones or few.
template <class N, class W>
void apply_one_by_one(W& w, Reflectors<N> q, bool is_adjoint, Plain<N> c) {
  const int width = std::min(c.cols, 32);
  const Staffing staffing{.threads = width * std::clamp(c.rows / 8, 1, 32),
                          .pieces = static_cast<int>(ceil_div(c.cols, width)),
                          .room = w.room_if_any(room_for<N>(c.rows, width) + room_for<N>(c.rows, q.v.cols))};
  w.for_each_crew(staffing, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const Plain<N> own = crew(c).columns(crew.piece * width, std::min(width, c.cols - crew.piece * width));
    const Plain<N> near = bring_near(crew, own);
    const Plain<N> v = bring_near(crew, crew(q.v));
    const N* const tau = crew(q.tau);
    crew.sync();
    crew.for_columns(near.cols, [&](GroupOf<W>& group, int j) {
      for (int step = 0; step < v.cols; ++step) {
        const int k = is_adjoint ? step : v.cols - 1 - step;
        reflect(group, conjugate_if(is_adjoint, tau[k]), v.column(k), k + q.shift, c.rows, near.column(j));
      }
    });
    crew.sync();
    put_back(crew, near, own);
  });
}

/// P = Vᴴ C, in runs of rows, for the reason that kernels/panels/block_reflector.hpp gives.
template <class N, class W>
void project(W& w, int run, Plain<N> v, Plain<N> c, Plain<N> p) {
  for (int top = 0; top < v.rows; top += run) {
    const int rows = std::min(run, v.rows - top);
    gemm(w, 1, adjoint(v.from(top, 0).top(rows)), c.from(top, 0).top(rows), top == 0 ? 0 : 1, p);
  }
}

/// The T of each block of reflectors, side by side, from their Gram matrices. The rows of T are independent.
template <class N, class W>
Plain<N> larft(W& w, Plain<N> gram, const N* tau) {
  const int block = gram.rows;
  const Plain<N> t = w.template array<N>(block, gram.cols);
  const Staffing staffing{.threads = block,
                          .pieces = static_cast<int>(ceil_div(gram.cols, block)),
                          .room = w.room_if_any(room_for<N>(block, block))};
  w.for_each_crew(staffing, [=] TEGULA_STEP(CrewOf<W> & crew) {
    const int first = crew.piece * block;
    const int width = std::min(block, gram.cols - first);
    // G keeps its upper triangle, and row i of T goes below the diagonal of column i.
    const Plain<N> both = bring_near(crew, crew(gram).block(0, first, width, width));
    const N* const own_tau = crew(tau) + first;
    crew.sync();
    crew.for_rows(0, width, [&](int i) {
      both(i, i) = own_tau[i];
      for (int j = i + 1; j < width; ++j) {
        N terms = zero<N>();
        TEGULA_UNROLL(8)
        for (int k = i; k < j; ++k) terms = subtract_product(terms, both(k, i), both(k, j));
        both(j, i) = terms * own_tau[j];
      }
    });
    crew.sync();
    Patch{0, 0, width, width, false}.fill(crew, crew(t).from(0, first),
                                          [&](int i, int j) { return i <= j ? both(j, i) : zero<N>(); });
  });
  return t;
}

/// C = Q C, or Qᴴ C.
template <class N, class W>
void apply_q(W& w, Reflectors<N> q, bool is_adjoint, Plain<N> c) {
  const int m = c.rows;
  const int count = q.v.cols;
  if (count == 0 || c.cols == 0) return;
  if (m <= (w.is_gpu() ? 48 : 16) || count <= 4) return apply_one_by_one(w, q, is_adjoint, c);

  const Lockstep::Scope scope(w);
  const int widest = std::floating_point<N> && m >= 1536 ? 128 : 64;
  const int block = std::min(count, w.is_gpu() && std::min(m, 4 * c.cols) >= 256 ? widest : 32);
  const auto run = static_cast<int>(round_up(std::max<Index>(512, std::lround(14 * std::sqrt(m))), 64));
  const Plain<N> v = w.template array<N>(m, count);
  for_each_patch(w, m, count, [=] TEGULA_STEP(CrewOf<W> & crew, Patch patch) {
    const Plain<N> stored = crew(q.v);
    patch.fill(crew, crew(v), [&](int i, int j) {
      return i > j + q.shift ? stored(i, j) : from_real<N>(i == j + q.shift ? 1 : 0);
    });
  });
  const auto block_at = [&](int first) {
    return v.block(first, first, m - first, std::min(block, count - first));
  };
  const Plain<N> gram = w.template array<N>(block, count);
  for (int first = 0; first < count; first += block) {
    const Plain<N> own = block_at(first);
    project(w, run / 2, own, own, gram.block(0, first, own.cols, own.cols));
  }
  const Plain<N> t = larft(w, gram, q.tau);

  const Plain<N> projected = w.template array<N>(block, c.cols);
  const Plain<N> weighted = w.template array<N>(block, c.cols);
  const int last = (count - 1) / block * block;
  for (int step = 0; step <= last; step += block) {
    const int first = is_adjoint ? step : last - step;
    const Plain<N> own = block_at(first);
    project(w, run, own, c.from(first, 0), projected.top(own.cols));
    gemm(w, 1, Factor<N>(t.block(0, first, own.cols, own.cols), is_adjoint), projected.top(own.cols), 0,
         weighted.top(own.cols));
    gemm(w, -1, own, weighted.top(own.cols), 1, c.from(first, 0));
  }
}

}  // namespace tegula::kernels::stacks
