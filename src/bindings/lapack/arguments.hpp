// LAPACK's arguments, and their translation into those of tegula.h.
#pragma once

#include <tegula.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <string_view>
#include <tuple>

#include "src/bindings/lapack/integers.hpp"
#include "tegula/types.hpp"

namespace tegula::lapack {

using Letter = const char*;
using ComplexFloat = std::complex<float>;
using ComplexDouble = std::complex<double>;

/// Unlike std::toupper, this does not depend on the program's locale.
constexpr char capital(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

inline bool is(Letter letter, std::string_view capitals) {
  return capitals.find(capital(*letter)) != std::string_view::npos;
}

/// Whether `ld` is a legal leading dimension for this many rows.
inline bool holds(In ld, In rows) { return *ld >= std::max<Index>(1, *rows); }
inline bool holds(const tegula_matrix& a) { return a.ld >= std::max<Index>(1, a.rows); }

inline bool is_pencil(In itype) { return *itype >= TEGULA_AX_BX && *itype <= TEGULA_BAX; }

inline int triangle(Letter uplo) { return is(uplo, "L") ? TEGULA_LOWER : TEGULA_UPPER; }

inline int which_side(Letter side) { return is(side, "L") ? TEGULA_LEFT : TEGULA_RIGHT; }

inline int operation(Letter trans) {
  return is(trans, "N") ? TEGULA_NONE : is(trans, "T") ? TEGULA_TRANSPOSE : TEGULA_ADJOINT;
}

/// The routines for QR know the adjoint as 'T' if they are real, and as 'C' if they are complex.
template <Scalar T>
bool is_plain_or_adjoint(Letter trans) {
  return is(trans, is_complex<T> ? "NC" : "NT");
}

inline int plain_or_adjoint(Letter trans) { return is(trans, "N") ? TEGULA_NONE : TEGULA_ADJOINT; }

template <Scalar T>
tegula_matrix matrix(const T* data, Index rows, Index cols, Index ld) {
  constexpr int type = TEGULA_FLOAT + (std::same_as<Real<T>, double> ? 1 : 0) + (is_complex<T> ? 2 : 0);
  return {const_cast<T*>(data), rows, cols, ld, type, TEGULA_COLUMN_MAJOR, nullptr, {}};
}

/// The matrix A for which op(A) has these rows and columns.
template <Scalar T>
tegula_matrix before_op(Letter trans, const T* data, Index rows, Index cols, Index ld) {
  if (!is(trans, "N")) std::swap(rows, cols);
  return matrix(data, rows, cols, ld);
}

template <Scalar T>
tegula_matrix square(const T* data, In n, In ld) {
  return matrix(data, *n, *n, *ld);
}

template <Scalar T>
tegula_matrix column(const T* data, Index size) {
  return matrix(data, size, 1, std::max<Index>(1, size));
}

template <Scalar T>
bool is_finite(T entry) {
  return std::isfinite(std::real(entry)) && std::isfinite(std::imag(entry));
}

template <Scalar T>
bool has_entry(const T* data, Index rows, Index cols, Index ld, const auto& is_sought) {
  for (Index j = 0; j < cols; ++j) {
    if (std::any_of(data + j * ld, data + j * ld + rows, is_sought)) return true;
  }
  return false;
}

/// The argument after the workspaces, of which complex routines have one more than real ones.
Out last(auto... arguments) { return std::get<sizeof...(arguments) - 1>(std::tuple(arguments...)); }

}  // namespace tegula::lapack
