// Products with a symmetric or Hermitian matrix in its lower triangle, and with its factors from sytrf.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "src/cli/check/products.hpp"

namespace tegula::cli {

template <Scalar T>
class LowerTriangle {
 public:
  LowerTriangle(Source<T> a, bool is_hermitian) : a_(std::move(a)), is_hermitian_(is_hermitian) {}

  double one_norm() const {
    std::vector<double> sums(a_.cols);
    a_.for_each_block(a_.cols, /*backward=*/false, [&](Index first, MatrixView<const T> block) {
      for (Index j = first; j < first + block.cols(); ++j) {
        const T* const column = &block(0, j - first);
        sums[j] += std::abs(diagonal(column[j]));
        for (Index i = j + 1; i < a_.rows; ++i) {
          const double size = std::sqrt(std::norm(Wide<T>(column[i])));
          sums[i] += size;
          sums[j] += size;
        }
      }
    });
    return sums.empty() ? 0 : std::ranges::max(sums);
  }

  /// A X.
  Vectors<T> times(const Vectors<T>& x) const {
    Vectors<T> y(x.size(), std::vector<Wide<T>>(a_.rows));
    for_each_column(false, x.size(), [&](std::size_t k, Index j, const T* column) {
      y[k][j] += diagonal(column[j]) * x[k][j] + dot(column, j + 1, x[k]);
      add(column, j + 1, x[k][j], y[k]);
    });
    return y;
  }

  /// L D Lᵀ X or L D Lᴴ X, where the triangle holds the factors. The pivots must be legal.
  Vectors<T> factors_times(std::span<const Index> pivots, Vectors<T> x) const {
    std::vector<Index> block_end(a_.cols);  // of each column's block of D
    for (Index j = 0; j < a_.cols; j = block_end[j]) {
      const Index end = j + (pivots[j] < 0 ? 2 : 1);
      block_end[j] = block_end[end - 1] = end;
    }
    const auto interchange = [&](Index j, std::vector<Wide<T>>& v) {
      if (j == 0 || block_end[j - 1] == j) std::swap(v[block_end[j] - 1], v[std::abs(pivots[j]) - 1]);
    };

    for_each_column(false, x.size(), [&](std::size_t k, Index j, const T* column) {
      interchange(j, x[k]);
      x[k][j] += dot(column, block_end[j], x[k]);
    });
    Vectors<T> y(x.size(), std::vector<Wide<T>>(a_.rows));
    for_each_column(false, x.size(), [&](std::size_t k, Index j, const T* column) {
      y[k][j] += diagonal(column[j]) * x[k][j];
      if (block_end[j] == j + 1) return;
      y[k][j] += mirrored(column[j + 1]) * x[k][j + 1];
      y[k][j + 1] += Wide<T>(column[j + 1]) * x[k][j];
    });
    for_each_column(true, x.size(), [&](std::size_t k, Index j, const T* column) {
      add(column, block_end[j], y[k][j], y[k]);
      interchange(j, y[k]);
    });
    return y;
  }

 private:
  Wide<T> diagonal(Wide<T> x) const { return is_hermitian_ ? std::real(x) : x; }
  Wide<T> mirrored(Wide<T> x) const { return is_hermitian_ ? conjugate(x) : x; }

  Wide<T> dot(const T* column, Index first, const std::vector<Wide<T>>& x) const {
    Wide<T> sum = 0;
    for (Index i = first; i < a_.rows; ++i) sum += mirrored(column[i]) * x[i];
    return sum;
  }

  void add(const T* column, Index first, Wide<T> factor, std::vector<Wide<T>>& y) const {
    for (Index i = first; i < a_.rows; ++i) y[i] += Wide<T>(column[i]) * factor;
  }

  /// Calls visit(k, j, column j) for the columns in order, and for `count` vectors k in parallel.
  template <class Visit>
  void for_each_column(bool backward, std::size_t count, const Visit& visit) const {
    a_.for_each_block(a_.cols, backward, [&](Index first, MatrixView<const T> block) {
      parallel_for(static_cast<Index>(count), a_.rows * block.cols(), [&](Index begin, Index end) {
        for (Index step = 0; step < block.cols(); ++step) {
          const Index j = backward ? block.cols() - 1 - step : step;
          for (Index k = begin; k < end; ++k) visit(k, first + j, &block(0, j));
        }
      });
    });
  }

  Source<T> a_;
  bool is_hermitian_;
};

}  // namespace tegula::cli
