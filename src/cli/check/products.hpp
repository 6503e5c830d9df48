// Plain loops in double precision, which share nothing with the routines that they check.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>
#include <vector>

#include "src/cli/check/source.hpp"
#include "src/cli/support/numbers.hpp"
#include "src/cli/support/parallel.hpp"

namespace tegula::cli {

template <Scalar T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

/// The columns of a thin matrix.
template <Scalar T>
using Vectors = std::vector<std::vector<Wide<T>>>;

/// The entries of a source that count; the others are zero. An LU factorization of an m × n matrix has
/// the factors `unit_lower`, m × min(m, n), and `upper`, min(m, n) × n.
enum class Region { all, lower, unit_lower, upper };

namespace products {

/// The stored rows of a column that lie in the region, as a half-open range.
inline std::pair<Index, Index> stored_rows(Region region, Index col, Index rows) {
  if (region == Region::all) return {0, rows};
  if (region == Region::upper) return {0, std::min(col + 1, rows)};
  return {std::min(region == Region::lower ? col : col + 1, rows), rows};
}

// The standard product and modulus of complex numbers guard against overflow, at many times the cost.
inline double times(double a, double b) { return a * b; }
inline std::complex<double> times(std::complex<double> a, std::complex<double> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
inline double modulus(double a) { return std::abs(a); }
inline double modulus(std::complex<double> a) { return std::sqrt(a.real() * a.real() + a.imag() * a.imag()); }

template <Scalar T>
Index rows_of(const Source<T>& a, Region region) {
  return region == Region::upper ? std::min(a.rows, a.cols) : a.rows;
}

template <Scalar T>
Index cols_of(const Source<T>& a, Region region) {
  return region == Region::unit_lower ? std::min(a.rows, a.cols) : a.cols;
}

/// Calls visitor(j, column), in parallel, for the first `cols` columns.
template <Scalar T, class Visitor>
void for_each_column(const Source<T>& a, Index cols, Index passes, const Visitor& visitor) {
  a.for_each_block(cols, /*backward=*/false, [&](Index first, MatrixView<const T> block) {
    parallel_for(block.cols(), a.rows * passes, [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) visitor(first + j, block.data() + j * block.ld());
    });
  });
}

/// Adds rows `top` to `bottom` of block · x to y, where the block holds the columns from `first` on.
template <Scalar T>
void accumulate(MatrixView<const T> block, Index first, Region region, Index top, Index bottom,
                const Vectors<T>& x, Vectors<T>& y) {
  for (Index j = first; j < first + block.cols(); ++j) {
    const T* column = block.data() + (j - first) * block.ld();
    const auto stored = stored_rows(region, j, block.rows());
    const Index end = std::min(bottom, stored.second);
    for (std::size_t k = 0; k < x.size(); ++k) {
      const Wide<T> factor = x[k][j];
      if (factor == 0.0) continue;
      Wide<T>* sum = y[k].data();
      for (Index i = std::max(top, stored.first); i < end; ++i) sum[i] += times(Wide<T>(column[i]), factor);
      if (region == Region::unit_lower && top <= j && j < bottom) sum[j] += factor;
    }
  }
}

}  // namespace products

/// A X. Columns of A that meet only zeros are not fetched.
template <Scalar T>
Vectors<T> multiply(const Source<T>& a, const Vectors<T>& x, Region region = Region::all) {
  const Index rows = products::rows_of(a, region);
  const Index cols = products::cols_of(a, region);
  Vectors<T> y(x.size(), std::vector<Wide<T>>(rows));
  for (Index first = 0; first < cols; first += a.width) {
    const Index count = std::min(a.width, cols - first);
    const auto needs_block = [&](const std::vector<Wide<T>>& v) {
      return std::any_of(v.begin() + first, v.begin() + first + count, [](Wide<T> e) { return e != 0.0; });
    };
    if (std::none_of(x.begin(), x.end(), needs_block)) continue;
    const MatrixView<const T> block = a.fetch(first, count);
    parallel_for(rows, count * std::ssize(x), [&](Index top, Index bottom) {
      products::accumulate<T>(block, first, region, top, bottom, x, y);
    });
  }
  return y;
}

/// Aᴴ X.
template <Scalar T>
Vectors<T> multiply_adjoint(const Source<T>& a, const Vectors<T>& x, Region region = Region::all) {
  const Index cols = products::cols_of(a, region);
  Vectors<T> y(x.size(), std::vector<Wide<T>>(cols));
  products::for_each_column(a, cols, std::ssize(x), [&](Index j, const T* column) {
    const auto stored = products::stored_rows(region, j, a.rows);
    for (std::size_t k = 0; k < x.size(); ++k) {
      const Wide<T>* v = x[k].data();
      Wide<T> sum = region == Region::unit_lower ? v[j] : Wide<T>();
      for (Index i = stored.first; i < stored.second; ++i) {
        sum += products::times(conjugate(Wide<T>(column[i])), v[i]);
      }
      y[k][j] = sum;
    }
  });
  return y;
}

/// L⁻¹ x or, for Op::adjoint, L⁻ᴴ x, where L is the leading lower triangle of `a`, of x's order.
template <Scalar T>
std::vector<Wide<T>> solve_lower(Op op, const Source<T>& a, std::vector<Wide<T>> x) {
  const Index n = std::ssize(x);
  a.for_each_block(n, op != Op::none, [&](Index first, MatrixView<const T> block) {
    for (Index step = 0; step < block.cols(); ++step) {
      const Index j = first + (op == Op::none ? step : block.cols() - 1 - step);
      const T* const column = &block(0, j - first);
      if (op == Op::none) {
        x[j] /= Wide<T>(column[j]);
        for (Index i = j + 1; i < n; ++i) x[i] -= products::times(Wide<T>(column[i]), x[j]);
      } else {
        for (Index i = j + 1; i < n; ++i) x[j] -= products::times(conjugate(Wide<T>(column[i])), x[i]);
        x[j] /= conjugate(Wide<T>(column[j]));
      }
    }
  });
  return x;
}

/// The largest column sum (Norm::one) or modulus (Norm::max) of the stored entries in a region.
template <Norm kind, Scalar T>
double norm_of(const Source<T>& a, Region region = Region::all) {
  std::vector<double> norms(products::cols_of(a, region));
  products::for_each_column(a, std::ssize(norms), 1, [&](Index j, const T* column) {
    const auto stored = products::stored_rows(region, j, a.rows);
    double norm = 0;
    for (Index i = stored.first; i < stored.second; ++i) {
      const double entry = products::modulus(Wide<T>(column[i]));
      norm = kind == Norm::one ? norm + entry : worse(norm, entry);
    }
    norms[j] = norm;
  });
  double largest = 0;
  for (const double norm : norms) largest = worse(largest, norm);
  return largest;
}

}  // namespace tegula::cli
