// Changes of type, and scaling of a whole matrix by a power of two. The exponent lies
// in the worker's memory, so the host never waits to learn it.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/entrywise/entries.hpp"

namespace tegula::kernels {

/// What becomes of the entries on their way from one matrix to another.
struct Conversion {
  Mask mask = {};         ///< of the target
  bool reversed = false;  ///< the last row and column become the first
  int scaling = 0;        ///< they are multiplied by 2 to the power of this times the exponent
};

/// How add_exponents combines two: exponent = min(exponent + weight other + constant, most)
struct ExponentSum {
  int weight = 1;
  int constant = 0;
  int most = std::numeric_limits<int>::max();
};

namespace steps {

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

/// Cuts the sizes into runs, and finds the largest of each run, or its first that is not finite.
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

/// Does the same over the runs, and takes the exponent.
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

}  // namespace steps

/// B = A, in B's type. A may be B unless it is reversed.
template <Scalar From, Scalar To, class Worker>
void convert(Worker& worker, Conversion how, const int* exponent, Tile<From> a, Tile<To> b) {
  const Orientation turn{.transposed = b.orientation.transposed};  // so that the writes coalesce
  how.mask = how.mask.turned(turn);
  for_each_column(worker, b.turned(turn).cols,
                  steps::Convert<From, To>{how, exponent, Entries(a.turned(turn), how.reversed),
                                           Entries(b.turned(turn))});
}
template <Scalar From, Scalar To>
void convert(OpenCl& worker, Conversion how, const int* exponent, Tile<From> a, Tile<To> b);

/// Sets `exponent` to that of the largest size, less `wanted`. The first size that is not finite is reported
/// in `info`, unless that is set already, as minus its place.
template <class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the step writes to both
void find_exponent(Worker& worker, Tile<double> sizes, int wanted, int* exponent, Index* info) {
  using steps::FindLargest;
  auto* const found = scratch<FindLargest::Found>(worker, FindLargest::runs, 1).data;
  for_each_index(worker, FindLargest::runs, FindLargest{sizes, found});
  for_each_index(worker, 1, steps::FindExponent{found, wanted, exponent, info});
}

inline constexpr Index exponent_scratch_bytes =
    scratch_bytes<steps::FindLargest::Found>(steps::FindLargest::runs, 1);

/// Combines `other` into `exponent`.
template <class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the step writes to it
void add_exponents(Worker& worker, ExponentSum sum, const int* other, int* exponent) {
  for_each_index(worker, 1, steps::AddExponents{sum, other, exponent});
}

/// Moves each entry of a column that lies outside [lowest, highest] to the nearer end.
template <std::floating_point R, class Worker>
void clamp(Worker& worker, R lowest, R highest, Tile<R> values) {
  for_each_index(worker, values.rows, steps::Clamp<R>{lowest, highest, values});
}

}  // namespace tegula::kernels

/// Expands `MACRO(From, To)` for the changes of type that the eigensolvers and the mixed solvers make.
#define TEGULA_FOR_EACH_CONVERSION(MACRO)           \
  MACRO(float, float)                               \
  MACRO(double, double)                             \
  MACRO(std::complex<float>, std::complex<float>)   \
  MACRO(std::complex<double>, std::complex<double>) \
  MACRO(float, double)                              \
  MACRO(double, float)                              \
  MACRO(std::complex<float>, std::complex<double>)  \
  MACRO(std::complex<double>, std::complex<float>)  \
  MACRO(std::complex<float>, double)                \
  MACRO(std::complex<double>, double)               \
  MACRO(float, std::complex<float>)                 \
  MACRO(double, std::complex<double>)
