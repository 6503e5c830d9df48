// The 1-norm of a residual matrix R that is known only through its products with vectors.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "src/cli/check/generator.hpp"
#include "src/cli/check/products.hpp"

namespace tegula::cli {

enum class CheckMethod {
  exact,  ///< computes every column of R, in O(n³)
  probe   ///< finds the worst columns with random vectors and computes those, in O(n²)
};

/// For `count` matrices with at most `size` rows and columns.
inline CheckMethod affordable_check(Index size, Index count = 1) {
  const bool is_cheap = size <= 512 && count * size * size * size <= Index{1} << 30;
  return is_cheap ? CheckMethod::exact : CheckMethod::probe;
}

template <Scalar T>
struct Residual {
  Index rows = 0;
  Index cols = 0;
  std::function<Vectors<T>(const Vectors<T>&)> times;          ///< R X
  std::function<Vectors<T>(const Vectors<T>&)> adjoint_times;  ///< Rᴴ X
};

/// X + sign · Y.
template <class Columns>
Columns add(Columns x, double sign, const Columns& y) {
  for (std::size_t k = 0; k < x.size(); ++k) {
    for (std::size_t i = 0; i < x[k].size(); ++i) x[k][i] += sign * y[k][i];
  }
  return x;
}

/// diag(factors) X.
template <class Factors, class Columns>
Columns scale_rows(const Factors& factors, Columns x) {
  for (auto& column : x) {
    for (std::size_t i = 0; i < column.size(); ++i) column[i] *= static_cast<double>(factors[i]);
  }
  return x;
}

/// The given columns of the identity of order n.
template <Scalar T>
Vectors<T> unit_vectors(Index n, const std::vector<Index>& columns) {
  Vectors<T> x(columns.size(), std::vector<Wide<T>>(n));
  for (std::size_t k = 0; k < x.size(); ++k) x[k][columns[k]] = 1;
  return x;
}

template <class Columns>
double largest_column_sum(const Columns& x) {
  double largest = 0;
  for (const auto& column : x) {
    double sum = 0;
    for (const auto& entry : column) sum += std::abs(entry);
    largest = worse(largest, sum);
  }
  return largest;
}

/// Random vectors with moduli from 1 to 2: no row is overlooked, and equal errors do not cancel.
template <Scalar T>
Vectors<T> probes(Index n) {
  constexpr Index count = 3;
  const Generator<double> random(n, count, Structure::general, 0x70726f6265);
  Vectors<T> x(count, std::vector<Wide<T>>(n));
  for (Index k = 0; k < count; ++k) {
    for (Index i = 0; i < n; ++i) x[k][i] = random(i, k) + std::copysign(1.0, random(i, k));
  }
  return x;
}

/// ‖R‖₁. Probing gives a lower bound, which is the norm itself where a column stands out from rounding
/// errors: entry j of Rᴴ x is about as large as the 2-norm of column j.
template <Scalar T>
double one_norm(const Residual<T>& r, CheckMethod method) {
  if (r.rows == 0 || r.cols == 0) return 0;
  std::vector<Index> columns;
  if (method == CheckMethod::exact) {
    columns.resize(r.cols);
    std::iota(columns.begin(), columns.end(), 0);
  } else {
    columns.push_back(r.cols - 1);  // A factorization's rounding errors gather there.
    for (const auto& echo : r.adjoint_times(probes<T>(r.rows))) {
      if (!std::all_of(echo.begin(), echo.end(), is_finite<Wide<T>>)) {
        return std::numeric_limits<double>::quiet_NaN();
      }
      const auto smaller = [](Wide<T> a, Wide<T> b) { return std::abs(a) < std::abs(b); };
      columns.push_back(std::max_element(echo.begin(), echo.end(), smaller) - echo.begin());
    }
  }
  return largest_column_sum(r.times(unit_vectors<T>(r.cols, columns)));
}

/// residual / (scale · ε), and 0 for an empty problem.
template <Scalar T>
double test_ratio(double residual, double scale) {
  return residual == 0 ? 0 : residual / (scale * roundoff<T>);
}

/// ‖b − A x‖₁ / (√n ‖A‖₁ ‖x‖₁ ε) for one right-hand side. LAPACK's tests, made for small n, lack the √n, and
/// its own LU outgrows their limit. With n in its place, any x would pass in single precision at large n.
template <Scalar T>
double solution_ratio(const Source<T>& a, double a_norm, const Source<T>& b, const Source<T>& solution) {
  const Vectors<T> first = unit_vectors<T>(1, {0});
  const Vectors<T> x = multiply(solution, first);
  const double residual = largest_column_sum(add(multiply(b, first), -1, multiply(a, x)));
  return test_ratio<T>(residual, std::sqrt(static_cast<double>(a.rows)) * a_norm * largest_column_sum(x));
}

}  // namespace tegula::cli
