// The kernels that make and apply Householder reflectors, on a core: one reflector at a time.
#include <algorithm>
#include <array>

#include "kernels/cpu/level2.hpp"
#include "kernels/cpu/worker.hpp"
#include "kernels/panels/block_reflector.hpp"
#include "kernels/spectral/one_stage.hpp"
#include "kernels/spectral/sweeps.hpp"

namespace tegula::kernels {
namespace {

/// A = Hᴴ A. `y` is room for a row.
template <Scalar T>
void reflect_rows(T tau, const T* v, Tile<T> a, T* y) {
  gemv(T{1}, adjoint(a), v, T{0}, y);
  gerc(-conjugate(tau), v, y, a);
}

/// A = A H. `y` is room for a column.
template <Scalar T>
void reflect_columns(T tau, const T* v, Tile<T> a, T* y) {
  gemv(T{1}, a, v, T{0}, y);
  gerc(-tau, y, v, a);
}

/// Files the reflector that a sweep has made for some rows, if reflectors are kept.
template <Scalar T>
void keep(Tile<T> reflectors, Range sweeps, Index sweep, Range rows, T tau, const T* v) {
  if (reflectors.data == nullptr) return;
  T* const kept = &reflectors(rows.begin - sweep - 1, sweeps.end - 1 - sweep);
  std::copy_n(v, rows.size(), kept);
  kept[0] = tau;
}

}  // namespace

template <Scalar T>
void geqrt(Cpu& worker, Tile<T> a, T* tau, Tile<T> t) {
  T* const v = scratch<T>(worker, a.rows, 1).data;
  std::array<T, band_width<T>> products{};
  std::fill_n(tau, a.cols, T{0});
  fill(worker, {}, T{0}, T{0}, t);
  for (Index k = 0; k < std::min(a.rows, a.cols); ++k) {
    const Index height = a.rows - k;
    tau[k] = t(k, k) = make_reflector(height, &a(k, k), v);
    std::copy(v + 1, v + height, &a(k, k) + 1);
    gemv(T{1}, adjoint(a.block(k, 0, height, a.cols)), v, T{0}, products.data());
    gerc(-conjugate(tau[k]), v, products.data() + k + 1, a.block(k, k + 1, height, a.cols - k - 1));
    gemv(-tau[k], t.block(0, 0, k, k), products.data(), T{0}, &t(0, k));
  }
}

template <Scalar T>
void latrd(Cpu& worker, Tile<T> a, Index count, T* tau, Tile<T> l, Tile<T> r) {
  T* const factors = scratch<T>(worker, 2 * count, 1).data;
  for (Index k = 0; k < count; ++k) {
    for (Index j = 0; j < 2 * k; ++j) factors[j] = conjugate(r(k, j));
    gemv(T{-1}, l.block(k, 0, a.rows - k, 2 * k), factors, T{1}, &a(k, k));
    a(k, k) = std::real(a(k, k));

    const Index height = a.rows - k - 1;
    T* const v = &l(k + 1, 2 * k);
    T* const w = &l(k + 1, 2 * k + 1);
    tau[k] = make_reflector(height, &a(k + 1, k), v);
    std::copy(v + 1, v + height, &a(k + 1, k) + 1);
    hemv(tau[k], a.block(k + 1, k + 1, height, height), v, w);
    gemv(T{1}, adjoint(r.block(k + 1, 0, height, 2 * k)), v, T{0}, factors);
    gemv(-tau[k], l.block(k + 1, 0, height, 2 * k), factors, T{1}, w);
    symmetrize(height, tau[k], v, w);
    std::copy_n(w, height, &r(k + 1, 2 * k));
    std::copy_n(v, height, &r(k + 1, 2 * k + 1));
  }
}

template <Scalar T>
void hetd2(Cpu& worker, Tile<T> a, T* tau) {
  T* const v = scratch<T>(worker, a.rows, 1).data;
  T* const w = scratch<T>(worker, a.rows, 1).data;
  for (Index k = 0; k + 1 < a.rows; ++k) {
    const Index height = a.rows - k - 1;
    const Tile<T> rest = a.block(k + 1, k + 1, height, height);
    tau[k] = make_reflector(height, &a(k + 1, k), v);
    std::copy(v + 1, v + height, &a(k + 1, k) + 1);
    hemv(tau[k], rest, v, w);
    symmetrize(height, tau[k], v, w);
    her2(v, w, rest);
  }
}

template <Scalar T>
void chase_bulges(Cpu& /*worker*/, Range sweeps, Tile<T> band, Tile<T> reflectors) {
  constexpr Index b = band_width<T>;
  const Index n = band.cols;
  const Tile<T> a{band.data, n, n, band.ld - 1};
  std::array<T, b> v{};
  std::array<T, b> y{};
  for (Index sweep = sweeps.begin; sweep < sweeps.end; ++sweep) {
    T tau = 0;
    for (Index top = sweep + 1; top < n; top += b) {
      const Index height = std::min(b, n - top);
      const bool is_first = top == sweep + 1;
      const Tile<T> bulge = is_first ? a.block(top, sweep, height, 1) : a.block(top, top - b, height, b);
      if (!is_first) reflect_columns(tau, v.data(), bulge, y.data());
      tau = make_reflector(height, bulge.data, v.data());
      reflect_rows(tau, v.data(), bulge.block(0, 1, height, bulge.cols - 1), y.data());

      const Tile<T> diagonal = a.block(top, top, height, height);
      hemv(tau, diagonal, v.data(), y.data());
      symmetrize(height, tau, v.data(), y.data());
      her2(v.data(), y.data(), diagonal);
      keep(reflectors, sweeps, sweep, {top, top + height}, tau, v.data());
    }
  }
}

template <Scalar T>
void chase_to_bidiagonal(Cpu& /*worker*/, Range sweeps, Tile<T> band, Tile<T> left, Tile<T> right) {
  constexpr Index b = band_width<T>;
  const Index n = band.cols;
  const Tile<T> a{band.data + b, n, n, band.ld - 1};
  std::array<T, b> v{};
  std::array<T, b> y{};
  for (Index sweep = sweeps.begin; sweep < sweeps.end; ++sweep) {
    T tau = 0;
    for (Index top = sweep + 1; top < n; top += b) {
      const Index height = std::min(b, n - top);
      const bool is_first = top == sweep + 1;
      const Index first = is_first ? sweep : top - b;  // the bulge's first column
      if (!is_first) reflect_columns(tau, v.data(), a.block(top, first, height, b), y.data());
      tau = make_reflector(height, &a(top, first), v.data());
      reflect_rows(tau, v.data(), a.block(top, first + 1, height, top - first - 1), y.data());
      reflect_rows(tau, v.data(), a.block(top, top, height, height), y.data());
      keep(left, sweeps, sweep, {top, top + height}, tau, v.data());

      for (Index j = 0; j < height; ++j) y[j] = conjugate(a(top, top + j));
      tau = make_reflector(height, y.data(), v.data());
      for (Index j = 0; j < height; ++j) a(top, top + j) = y[j];
      reflect_columns(tau, v.data(), a.block(top + 1, top, height - 1, height), y.data());
      keep(right, sweeps, sweep, {top, top + height}, tau, v.data());
    }
  }
}

/// The reflectors of neighbouring sweeps at the same step form a parallelogram, which goes as one block.
template <Scalar T>
void apply_sweeps(Cpu& worker, bool adjoint, Index /*origin*/, Tile<T> reflectors, Tile<T> z) {
  constexpr Index b = band_width<T>;
  constexpr Index group = b / 2;
  const bool flip = reflectors.orientation.conjugated != z.orientation.conjugated;
  const Index groups = ceil_div(reflectors.cols, group);
  for (Index g = 0; g < groups; ++g) {
    const Index first = (adjoint ? g : groups - 1 - g) * group;
    const Index steps = ceil_div(z.rows - first, b);
    for (Index step = 0; step < steps; ++step) {
      Cpu own;  // its scratch goes with the block
      const Index offset = (adjoint ? steps - 1 - step : step) * b;
      const Index height = std::min(b + group - 1, z.rows - first - offset);
      const Index width = std::min({group, reflectors.cols - first, height});
      const Tile<T> v = scratch<T>(own, height, width, z.orientation);
      const Tile<T> tau = scratch<T>(own, width, 1, {.conjugated = z.orientation.conjugated});
      fill(worker, {}, T{0}, T{1}, v);
      for (Index j = 0; j < width; ++j) {
        for (Index i = 0; i < std::min(b, height - j); ++i) {
          const T x = reflectors(offset + i, reflectors.cols - 1 - first - j);
          (i == 0 ? tau(j, 0) : v(j + i, j)) = flip ? conjugate(x) : x;
        }
      }
      const Tile<T> t = scratch<T>(own, width, width, z.orientation);
      larft(own, v, tau, t);
      larfb(own, v, adjoint ? tegula::adjoint(t) : t, z.block(first + offset, 0, height, z.cols));
    }
  }
}

#define INSTANTIATE(T)                                                       \
  template void geqrt(Cpu&, Tile<T>, T*, Tile<T>);                           \
  template void latrd(Cpu&, Tile<T>, Index, T*, Tile<T>, Tile<T>);           \
  template void hetd2(Cpu&, Tile<T>, T*);                                    \
  template void chase_bulges(Cpu&, Range, Tile<T>, Tile<T>);                 \
  template void chase_to_bidiagonal(Cpu&, Range, Tile<T>, Tile<T>, Tile<T>); \
  template void apply_sweeps(Cpu&, bool, Index, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
