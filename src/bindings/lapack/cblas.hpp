// CBLAS's arguments, and their translation into those of the Fortran routines.
#pragma once

#include <type_traits>

#include "src/bindings/lapack/arguments.hpp"

namespace tegula::lapack {

/// CBLAS takes a real factor by value, and a complex one by address.
template <Scalar T>
using Factor = std::conditional_t<is_complex<T>, const T*, T>;

template <Scalar T>
const T* address_of(const T* factor) {
  return factor;
}

template <std::floating_point T>
const T* address_of(const T& factor) {
  return &factor;
}

/// A row-major matrix is its transpose in column-major order, so each row-major call is a column-major one
/// on the other side, or the other triangle. An illegal flag becomes a letter that no routine accepts.
class Storage {
 public:
  explicit Storage(int layout) : layout_(layout) {}

  bool is_row_major() const { return layout_ == row_major; }

  Letter trans(int flag) const { return letter(flag, no_transpose, "NTC"); }
  Letter uplo(int flag) const { return letter(flag, upper, is_row_major() ? "LU" : "UL"); }
  Letter diag(int flag) const { return letter(flag, non_unit, "NU"); }
  Letter side(int flag) const { return letter(flag, left, is_row_major() ? "RL" : "LR"); }

  /// For a rank-k update, whose row-major A is transposed once more. `letters` replace N, T and C.
  Letter trans(int flag, std::string_view letters) const {
    return is_row_major() ? letter(flag, no_transpose, letters) : trans(flag);
  }

  In rows(In m, In n) const { return is_row_major() ? n : m; }
  In cols(In m, In n) const { return is_row_major() ? m : n; }

 private:
  // The first value of each of CBLAS's enumerations.
  static constexpr int row_major = 101;
  static constexpr int no_transpose = 111;
  static constexpr int upper = 121;
  static constexpr int non_unit = 131;
  static constexpr int left = 141;

  Letter letter(int flag, int first, std::string_view letters) const {
    const bool has_layout = layout_ == row_major || layout_ == row_major + 1;
    return has_layout && flag >= first && flag - first < std::ssize(letters) ? &letters[flag - first] : "?";
  }

  int layout_;
};

}  // namespace tegula::lapack
