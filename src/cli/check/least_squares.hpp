// How far one column x is from solving a rectangular system, given r = b − A x. Each column of a tall A, and
// each row of a wide one, is measured by its own length, as the errors of QR are. Lengths are 2-norms, and no
// square of an entry may overflow.
#pragma once

#include <cmath>
#include <complex>
#include <vector>

#include "src/cli/check/products.hpp"

namespace tegula::cli {

template <class Entry>
double length_of(const Entry* v, Index size) {
  double sum = 0;
  for (Index i = 0; i < size; ++i) sum += std::norm(Wide<Entry>(v[i]));
  return std::sqrt(sum);
}

/// ‖diag(weights) v‖₂.
template <class Entry>
double weighted_length(const Entry* v, const std::vector<double>& weights) {
  double sum = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) sum += std::norm(weights[i] * v[i]);
  return std::sqrt(sum);
}

/// The largest |v(i)| / (lengths(i) · size).
template <class Entry>
double largest_share(const Entry* v, const std::vector<double>& lengths, double size) {
  double largest = 0;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (v[i] != 0.0) largest = worse(largest, std::abs(v[i]) / lengths[i] / size);
  }
  return largest;
}

template <Scalar T>
std::vector<double> column_lengths(const Source<T>& a) {
  std::vector<double> lengths(a.cols);
  products::for_each_column(a, a.cols, 1,
                            [&](Index j, const T* column) { lengths[j] = length_of(column, a.rows); });
  return lengths;
}

template <Scalar T>
std::vector<double> row_lengths(const Source<T>& a) {
  std::vector<double> lengths(a.rows);
  a.for_each_block([&](Index /*first*/, MatrixView<const T> block) {
    parallel_for(a.rows, block.cols(), [&](Index top, Index bottom) {
      for (Index j = 0; j < block.cols(); ++j) {
        for (Index i = top; i < bottom; ++i) lengths[i] += std::norm(Wide<T>(block(i, j)));
      }
    });
  });
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

/// ‖D⁻¹ Aᴴ r‖∞ / (‖b‖₂ + ‖D x‖₂), where D holds the lengths of A's columns and `gradient` is Aᴴ r. LAPACK's
/// qrt17 divides by b alone, which fails a right x that an ill-conditioned A has made large.
template <class Entry>
double optimality_error(const Entry* gradient, const Entry* x, double b_length,
                        const std::vector<double>& columns) {
  return largest_share(gradient, columns, b_length + weighted_length(x, columns));
}

/// ‖D⁻¹ r‖∞ / ‖x‖₂, where D holds the lengths of A's rows, for a system that has an exact solution.
template <class Entry>
double consistency_error(const Entry* r, double x_length, const std::vector<double>& rows) {
  return largest_share(r, rows, x_length);
}

}  // namespace tegula::cli
