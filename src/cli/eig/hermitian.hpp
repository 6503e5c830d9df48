// A matrix that was computed is often Hermitian only up to rounding.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "src/cli/support/error.hpp"
#include "src/cli/support/numbers.hpp"
#include "src/cli/support/parallel.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli {
namespace hermitian {

template <Scalar T>
std::string text_of(T x) {
  return std::imag(x) == 0 ? fmt::format("{}", std::real(x))
                           : fmt::format("{}{:+}i", std::real(x), std::imag(x));
}

template <Scalar T>
bool is_triangular(MatrixView<T> a) {
  const auto is_lower = [](MatrixView<T> m) {
    for (Index j = 0; j < m.cols(); ++j) {
      for (Index i = 0; i < j; ++i) {
        if (m(i, j) != T()) return false;
      }
    }
    return true;
  };
  return is_lower(a) || is_lower(a.transposed());
}

template <Scalar T>
std::string describe_fault(MatrixView<T> a, Index i, Index j) {
  const std::string entry = fmt::format("entry ({}, {}) is {}", i + 1, j + 1, text_of(a(i, j)));
  if (i == j) return entry + ", which is not real";
  return fmt::format("{}, but entry ({}, {}) is {}{}", entry, j + 1, i + 1, text_of(a(j, i)),
                     is_triangular(a) ? "; a file that holds one triangle must be in Matrix Market format, "
                                        "with 'symmetric' or 'hermitian' in its banner"
                                      : "");
}

}  // namespace hermitian

/// Replaces a finite square matrix with (A + Aᴴ) / 2. Throws BadInput, naming the worst entry, if A − Aᴴ is
/// larger than errors of `precision` in sums of n terms can explain.
template <Scalar T>
void make_hermitian(MatrixView<T> a, double precision, const std::string& name) {
  struct Column {
    double largest = 0;
    double gap = 0;
    Index row = 0;  ///< of the gap
  };
  std::vector<Column> columns(a.cols());
  for_each_entry<Entries::lower>(a.rows(), a.cols(), [&](Index i, Index j) {
    Column& column = columns[j];
    column.largest = std::max(column.largest, largest_part(a(i, j)));
    const double gap = largest_part(a(i, j) - conjugate(a(j, i)));
    if (gap > column.gap) column = {column.largest, gap, i};
  });
  double largest = 0;
  Index worst = 0;
  for (Index j = 0; j < a.cols(); ++j) {
    largest = std::max(largest, columns[j].largest);
    if (columns[j].gap > columns[worst].gap) worst = j;
  }
  if (columns[worst].gap == 0) return;
  if (columns[worst].gap > ratio_limit * std::sqrt(static_cast<double>(a.cols())) * precision * largest) {
    throw BadInput("{}: the matrix is not Hermitian: {}", name,
                   hermitian::describe_fault(a, columns[worst].row, worst));
  }
  for_each_entry<Entries::lower>(a.rows(), a.cols(), [&](Index i, Index j) {
    a(i, j) += (conjugate(a(j, i)) - a(i, j)) / 2.0;
    a(j, i) = conjugate(a(i, j));
  });
}

}  // namespace tegula::cli
