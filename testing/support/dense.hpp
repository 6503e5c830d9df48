// Plain matrices in complex double precision, for inputs and expected results.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <limits>
#include <vector>

#include "tegula/types.hpp"
#include "testing/support/precision.hpp"

namespace tegula::test {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Column-major, without padding.
class Dense {
 public:
  Dense() = default;
  Dense(Index rows, Index cols, Complex value = 0)
      : rows_(rows), cols_(cols), entries_(static_cast<std::size_t>(rows * cols), value) {}
  static Dense from_rows(std::initializer_list<std::initializer_list<Complex>> rows);
  static Dense identity(Index n);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Complex& operator()(Index row, Index col) { return entries_[static_cast<std::size_t>(row + col * rows_)]; }
  Complex operator()(Index row, Index col) const {
    return entries_[static_cast<std::size_t>(row + col * rows_)];
  }
  std::vector<Complex>& entries() { return entries_; }
  const std::vector<Complex>& entries() const { return entries_; }

  Dense block(Index row, Index col, Index rows, Index cols) const;

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<Complex> entries_;
};

Dense operator+(Dense a, const Dense& b);
Dense operator-(Dense a, const Dense& b);
Dense operator*(Complex alpha, Dense a);
Dense operator*(const Dense& a, const Dense& b);

constexpr Part part_of(Uplo uplo) { return uplo == Uplo::lower ? Part::lower : Part::upper; }
constexpr bool contains(Part part, Index row, Index col) {
  return part == Part::all || (part == Part::lower ? row >= col : row <= col);
}

Dense applied(Op op, const Dense& a);
inline Dense adjoint(const Dense& a) { return applied(Op::adjoint, a); }

/// A part of A with zeros elsewhere, and with ones on the diagonal for Diag::unit.
Dense only(Part part, Dense a, Diag diag = Diag::non_unit);

/// A with the other triangle replaced by the conjugate of the named one. The diagonal stays as it is.
Dense mirrored(Uplo uplo, Dense a);

/// The nearest matrix that the precision can hold.
Dense rounded(Precision precision, Dense a);

/// Summed in long double. It is NaN if an entry is.
double norm_of(const Dense& a, Norm kind = Norm::one);

}  // namespace tegula::test
