// Random matrices whose entries are a function of their place, so that any block can be made again, by any
// number of threads, and no copy need be kept.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "src/cli/support/numbers.hpp"
#include "src/cli/support/parallel.hpp"
#include "tegula/matrix.hpp"

namespace tegula::cli {

enum class Structure {
  general,            ///< Real and imaginary parts are uniform in [-1, 1), so LU exchanges nearly every row.
  half_rank,          ///< The same in the first half_rank() columns, which the others repeat.
  hermitian,          ///< As the first below the diagonal, mirrored.
  positive_definite,  ///< That with a larger diagonal. It is not diagonally dominant.
  overlap             ///< That, scaled so that its eigenvalues lie between 0.18 and 1.82.
};

inline Index half_rank(Index rows, Index cols) { return (std::min(rows, cols) + 1) / 2; }

template <Scalar T>
class Generator {
 public:
  Generator(Index rows, Index cols, Structure structure, std::uint64_t seed)
      : rows_(rows),
        cols_(cols),
        structure_(structure),
        key_(mix(seed)),
        // By the semicircle law the rest of the matrix has its eigenvalues within 1.64 √n of zero.
        shift_(structure == Structure::hermitian
                   ? 0
                   : static_cast<Real<T>>(2 * std::sqrt(static_cast<double>(rows)) + 3)),
        scale_(structure == Structure::overlap ? 1 / shift_ : 1) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }

  /// For member k of a stack: other entries of the same kind, unless k is 0.
  Generator member(Index k) const {
    Generator other = *this;
    if (k > 0) other.key_ = mix(key_ + mix(static_cast<std::uint64_t>(k)));
    return other;
  }

  T operator()(Index row, Index col) const {
    if (structure_ == Structure::half_rank) return uniform(row, col % half_rank(rows_, cols_));
    if (structure_ == Structure::general || row > col) return scale_ * uniform(row, col);
    if (row < col) return scale_ * conjugate(uniform(col, row));
    return scale_ * (shift_ + std::real(uniform(row, row)));
  }

  /// Writes the columns from `first` on into a column-major block in host memory.
  void fill(Index first, MatrixView<T> block) const {
    parallel_for(block.cols(), rows_, [&](Index begin, Index end) {
      const Generator local = *this;  // The compiler cannot tell that the stores leave *this alone.
      for (Index j = begin; j < end; ++j) {
        T* column = block.data() + j * block.ld();
        for (Index i = 0; i < local.rows_; ++i) column[i] = local(i, first + j);
      }
    });
  }

 private:
  /// The output function of SplitMix64.
  static std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  Real<T> draw(std::uint64_t counter) const {
    const auto bits = static_cast<std::int64_t>(mix(key_ + counter * 0x9e3779b97f4a7c15));
    return static_cast<Real<T>>(static_cast<double>(bits) * 0x1p-63);
  }

  T uniform(Index row, Index col) const {
    const auto counter = static_cast<std::uint64_t>((col << 32) + 2 * row);
    if constexpr (is_complex<T>) return {draw(counter), draw(counter + 1)};
    return draw(counter);
  }

  Index rows_;
  Index cols_;
  Structure structure_;
  std::uint64_t key_;
  Real<T> shift_;
  Real<T> scale_;
};

}  // namespace tegula::cli
