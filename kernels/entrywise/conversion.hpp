// The entrywise steps around an eigensolver: scaling, changes of type and of storage, and phases.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/entrywise/entries.hpp"
#include "kernels/spectral/eigen.hpp"

namespace tegula::kernels {
namespace conversion {

template <Scalar From, Scalar To>
struct Convert {
  Conversion how;
  const int* exponent;
  Entries<From> a;
  Entries<To> b;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    const PowerOfTwo factor(how.scaling == 0 ? 0 : how.scaling * *exponent);
    for (Index i = share.first; i < b.rows; i += share.stride) {
      if (!how.mask.contains(i, j)) continue;
      const Parts x = factor.times(a.get(i, j));
      const bool is_real = how.mask.real_diagonal && how.mask.on_diagonal(i, j);
      b.set(i, j, {x.re, is_real ? 0 : x.im});
    }
  }
};

/// Each of some runs of the sizes gets its largest, or its first that is not finite.
struct FindLargest {
  struct Found {
    double size;
    Index place;
  };
  static constexpr Index runs = 128;
  Tile<double> sizes;
  Found* found;

  TEGULA_ANYWHERE void operator()(Index run) const {
    Found own{0, 0};
    for (Index i = run * sizes.rows / runs; i < (run + 1) * sizes.rows / runs && own.size < HUGE_VAL; ++i) {
      if (!(sizes(i, 0) <= own.size)) own = {sizes(i, 0), i + 1};
    }
    found[run] = own;
  }
};

struct FindExponent {
  const FindLargest::Found* found;
  int wanted;
  int* exponent;
  Index* info;

  TEGULA_ANYWHERE void operator()(Index /*only*/) const {
    FindLargest::Found all{0, 0};
    for (Index run = 0; run < FindLargest::runs; ++run) {
      const FindLargest::Found own = found[run];
      if (all.size < HUGE_VAL && !(own.size <= all.size)) all = own;
    }
    const bool is_finite = all.size < HUGE_VAL;
    *exponent = is_finite && all.size > 0 ? ilogb(all.size) - wanted : 0;
    if (!is_finite && *info == 0) *info = -all.place;
  }
};

struct AddExponents {
  ExponentSum sum;
  const int* other;
  int* exponent;

  TEGULA_ANYWHERE void operator()(Index /*only*/) const {
    const int total = *exponent + sum.weight * *other + sum.constant;
    *exponent = total < sum.most ? total : sum.most;
  }
};

template <class R>
struct Clamp {
  R lowest;
  R highest;
  Tile<R> values;

  TEGULA_ANYWHERE void operator()(Index i) const {
    if (values(i, 0) < lowest) values(i, 0) = lowest;
    if (values(i, 0) > highest) values(i, 0) = highest;
  }
};

template <Scalar T>
struct Swap {
  Entries<T> a;
  Entries<T> b;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    for (Index i = share.first; i < a.rows; i += share.stride) {
      const Parts x = a.get(i, j);
      a.set(i, j, b.get(i, j));
      b.set(i, j, x);
    }
  }
};

template <Scalar T>
struct TakeBand {
  Index width;
  Entries<T> a;
  Entries<T> band;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    for (Index below = share.first; below < band.rows; below += share.stride) {
      Parts x{0, 0};
      if (below <= width && j + below < a.rows) x = a.get(j + below, j);
      band.set(below, j, {x.re, below == 0 ? 0 : x.im});
    }
  }
};

template <Scalar T>
struct SumBlocks {
  Entries<T> terms;
  Entries<T> sum;

  TEGULA_ANYWHERE void operator()(Index index) const {
    const Index i = index % sum.rows;
    const Index j = index / sum.rows;
    Parts total{0, 0};
    for (Index k = j; k < terms.cols; k += sum.cols) {
      const Parts x = terms.get(i, k);
      total = {total.re + x.re, total.im + x.im};
    }
    sum.set(i, j, total);
  }
};

template <Scalar T>
struct MeasureShares {
  Entries<T> z;
  Tile<double> largest;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    double own = 0;
    for (Index i = share.first; i < z.rows; i += share.stride) own = fmax(own, z.modulus(i, j));
    largest(j, share.first) = own;
  }
};

struct Phase {
  Index row;
  double modulus;
  Parts turn;
};

/// Symmetry makes entries of equal size, and rounding must not decide between them.
template <Scalar T>
struct ChoosePhase {
  Entries<T> z;
  Tile<double> largest;
  Phase* phases;

  TEGULA_ANYWHERE void operator()(Index j) const {
    double enough = 0;
    for (Index share = 0; share < largest.cols; ++share) enough = fmax(enough, largest(j, share));
    enough *= 1 - sqrt(double{std::numeric_limits<Real<T>>::epsilon()});
    Index row = z.rows - 1;
    for (Index share = 0; share < largest.cols; ++share) {
      for (Index i = share; i < row && largest(j, share) >= enough; i += largest.cols) {
        if (z.modulus(i, j) >= enough) row = i;
      }
    }
    const Parts x = z.get(row, j);
    const double modulus = z.modulus(row, j);
    phases[j] = {row, modulus, modulus > 0 ? Parts{x.re / modulus, -x.im / modulus} : Parts{1, 0}};
  }
};

template <Scalar T>
struct Turn {
  Entries<T> z;
  const Phase* phases;

  TEGULA_ANYWHERE void operator()(Index j, Share share) const {
    const Phase phase = phases[j];
    const Parts turn = phase.turn;
    if (!is_complex<T> && turn.re > 0) return;
    for (Index i = share.first; i < z.rows; i += share.stride) {
      const Parts x = z.get(i, j);
      const Parts turned{x.re * turn.re - x.im * turn.im, x.re * turn.im + x.im * turn.re};
      z.set(i, j, i == phase.row ? Parts{phase.modulus, 0} : turned);
    }
  }
};

}  // namespace conversion

template <Scalar From, Scalar To, class Worker>
void convert(Worker& worker, Conversion how, const int* exponent, Tile<From> a, Tile<To> b) {
  const Orientation turn{.transposed = b.orientation.transposed};  // so that the writes coalesce
  how.mask = how.mask.turned(turn);
  for_each_column(worker, b.turned(turn).cols,
                  conversion::Convert<From, To>{how, exponent, Entries(a.turned(turn), how.reversed),
                                                Entries(b.turned(turn))});
}

template <class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the step writes to both
void find_exponent(Worker& worker, Tile<double> sizes, int wanted, int* exponent, Index* info) {
  using conversion::FindLargest;
  auto* const found = scratch<FindLargest::Found>(worker, FindLargest::runs, 1).data;
  for_each_index(worker, FindLargest::runs, FindLargest{sizes, found});
  for_each_index(worker, 1, conversion::FindExponent{found, wanted, exponent, info});
}

template <class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the step writes to it
void add_exponents(Worker& worker, ExponentSum sum, const int* other, int* exponent) {
  for_each_index(worker, 1, conversion::AddExponents{sum, other, exponent});
}

template <std::floating_point R, class Worker>
void clamp(Worker& worker, R lowest, R highest, Tile<R> values) {
  for_each_index(worker, values.rows, conversion::Clamp<R>{lowest, highest, values});
}

template <Scalar T, class Worker>
void reverse_rows(Worker& worker, Tile<T> a) {
  const Entries top(a.block(0, 0, a.rows / 2, a.cols));
  for_each_column(worker, a.cols, conversion::Swap<T>{top, Entries(a).upside_down()});
}

template <Scalar T, class Worker>
void swap_mirrored(Worker& worker, Tile<T> a, Tile<T> b) {
  for_each_column(worker, a.cols, conversion::Swap<T>{Entries(a), Entries(b, true).upside_down()});
}

template <Scalar T, class Worker>
void take_band(Worker& worker, Index width, Tile<T> a, Tile<T> band) {
  for_each_column(worker, band.cols, conversion::TakeBand<T>{width, Entries(a), Entries(band)});
}

template <Scalar T, class Worker>
void sum_blocks(Worker& worker, Tile<T> terms, Tile<T> sum) {
  if (terms.cols == sum.cols) return copy(worker, {}, T{1}, terms, sum);
  for_each_index(worker, sum.rows * sum.cols, conversion::SumBlocks<T>{Entries(terms), Entries(sum)});
}

template <Scalar T, class Worker>
void normalize_phases(Worker& worker, Tile<T> z) {
  const Entries entries(z);
  const Tile<double> largest = scratch<double>(worker, z.cols, shares(worker));
  auto* const phases = scratch<conversion::Phase>(worker, z.cols, 1).data;
  for_each_column(worker, z.cols, conversion::MeasureShares<T>{entries, largest});
  for_each_index(worker, z.cols, conversion::ChoosePhase<T>{entries, largest, phases});
  for_each_column(worker, z.cols, conversion::Turn<T>{entries, phases});
}

}  // namespace tegula::kernels
