// What steps have their crews do: sums, searches and copies.
#pragma once

#include <cmath>

#include "kernels/stacks/lockstep.hpp"

namespace tegula::kernels::stacks {

/// N in double precision, for long sums.
template <class N>
using Wide = std::conditional_t<std::floating_point<N>, double, Complex<double>>;

template <class Crew, class V>
TEGULA_STEP V sum(Crew& crew, V x) {
  return crew.reduce(x, [](V a, V b) { return a + b; });
}

template <class Crew, class V>
TEGULA_STEP V largest(Crew& crew, V x) {
  return crew.reduce(x, [](V a, V b) { return a > b ? a : b; });
}

/// The first index from `begin` on that passes the test, or `end`.
template <class Crew, class Test>
TEGULA_STEP int first_where(Crew& crew, int begin, int end, Test test) {
  int first = end;
  crew.for_rows(begin, end, [&](int i) {
    if (first == end && test(i)) first = i;
  });
  return -largest(crew, -first);
}

template <class Item>
TEGULA_STEP void exchange(Item& a, Item& b) {
  const Item old = a;
  a = b;
  b = old;
}

template <class N>
TEGULA_STEP bool is_zero(N x) {
  return abs1(x) == 0;
}

/// The larger part's modulus, or infinity if one is NaN.
template <class N>
TEGULA_STEP RealOf<N> size_of(N x) {
  if constexpr (std::floating_point<N>) {
    return std::isnan(x) ? std::numeric_limits<N>::infinity() : std::fabs(x);
  } else {
    return std::max(size_of(x.re), size_of(x.im));
  }
}

template <class N>
TEGULA_STEP bool is_finite(N x) {
  return size_of(x) <= std::numeric_limits<RealOf<N>>::max();
}

template <class N>
TEGULA_STEP double modulus(N x) {
  if constexpr (std::floating_point<N>) {
    return std::fabs(x);
  } else if constexpr (std::same_as<RealOf<N>, float>) {
    return std::sqrt(square(converted<Wide<N>>(x)));
  } else {
    const double squares = square(x);
    return squares > 0x1p-900 && squares < 0x1p900 ? std::sqrt(squares) : std::hypot(x.re, x.im);
  }
}

/// x / d, which takes less where d is real.
template <class N>
TEGULA_STEP N divided(N x, N d) {
  if constexpr (std::floating_point<N>) {
    return x / d;
  } else {
    return d.im == 0 ? N{x.re / d.re, x.im / d.re} : x / d;
  }
}

/// The exponent of a size, or 0 if it has none.
TEGULA_STEP inline int exponent_of(double size) { return size > 0 && size < HUGE_VAL ? std::ilogb(size) : 0; }

/// Multiplies by 2^exponent, in two factors that stay in range.
class Scaling {
 public:
  TEGULA_STEP explicit Scaling(int exponent)
      : one_(power(exponent / 2)), other_(power(exponent - exponent / 2)) {}

  template <class N>
  TEGULA_STEP N operator()(N x) const {
    return converted<N>(other_ * (one_ * converted<Wide<N>>(x)));
  }

 private:
  TEGULA_STEP static double power(int exponent) {
    const int normal = exponent < -1022 ? -1022 : std::min(exponent, 1023);
    return std::bit_cast<double>(static_cast<std::uint64_t>(normal + 1023) << 52U);
  }

  double one_;
  double other_;
};

/// The length of a vector, whatever its scale.
template <class Crew, class N>
TEGULA_STEP double length_of(Crew& crew, const N* x, int count) {
  RealOf<N> size = 0;
  crew.for_rows(0, count, [&](int i) { size = std::max(size, size_of(x[i])); });
  const int exponent = exponent_of(largest(crew, size));
  const Scaling down(-exponent);
  double squares = 0;
  crew.for_rows(0, count, [&](int i) { squares += square(down(converted<Wide<N>>(x[i]))); });
  return Scaling(exponent)(std::sqrt(sum(crew, squares)));
}

template <class Crew, class N>
TEGULA_STEP void copy(Crew& crew, Plain<N> from, Plain<N> to) {
  crew.transfer(
      to.rows, to.cols, [&](int i, int j) { return from(i, j); }, [&](int i, int j, N x) { to(i, j) = x; });
}

/// From the diagonal down, subtracts from column j each earlier column k times factor(k).
template <class Crew, class N, class FactorOf>
TEGULA_STEP void subtract_earlier_columns(Crew& crew, Plain<N> a, int j, FactorOf factor) {
  int first = j;
  if constexpr (Crew::is_core) {  // runs of rows stay in its vector registers
    constexpr int run = 64 / sizeof(N);
    for (; first + run <= a.rows; first += run) {
      std::array<N, run> rest{};
      std::copy_n(&a(first, j), run, rest.data());
      for (int k = 0; k < j; ++k) {
        const N own = factor(k);
        const N* const earlier = &a(first, k);
        for (int i = 0; i < run; ++i) rest[i] = subtract_product(rest[i], earlier[i], own);
      }
      std::copy_n(rest.data(), run, &a(first, j));
    }
  }
  crew.for_rows(first, a.rows, [&](int i) {
    N rest = a(i, j);
    TEGULA_UNROLL(4)
    for (int k = 0; k < j; ++k) rest = subtract_product(rest, a(i, k), factor(k));
    a(i, j) = rest;
  });
}

/// A copy of the matrix in the crew's room, or the matrix itself if too little is left. A sync must follow.
template <class Crew, class N>
TEGULA_STEP Plain<N> bring_near(Crew& crew, Plain<N> a) {
  if (crew.room_left < room_for<N>(a.rows, a.cols)) return a;
  const Plain<N> near = crew.template take<N>(a.rows, a.cols);
  copy(crew, a, near);
  return near;
}

/// Undoes that, after a sync.
template <class Crew, class N>
TEGULA_STEP void put_back(Crew& crew, Plain<N> near, Plain<N> a) {
  if (near.data != a.data) copy(crew, near, a);
}

}  // namespace tegula::kernels::stacks
