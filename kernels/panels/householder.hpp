// The kernels that make and apply reflectors H = I - tau v vᴴ, with v(0) = 1 and Hᴴ x = beta e₁ for a real
// beta, as in LAPACK. Each has a file in kernels/cuda/, and a plain twin in kernels/cpu/. They take plain
// column-major tiles unless they say otherwise, of a matrix whose entries are below
// 2^(scaled_exponent + 1).
#pragma once

#include <limits>

#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

/// The subdiagonals of the band between the two stages. At this width the first stage's products do just
/// enough work for each byte to keep a GPU busy, and all else grows with it.
template <Scalar T>
inline constexpr Index band_width = is_complex<T> ? 32 : 64;

/// That of the largest entry of a matrix that is to be reduced. It is as high as the square of the norm
/// allows, which leaves the most room for small entries.
template <Scalar T>
inline constexpr int scaled_exponent = std::same_as<Real<T>, float> ? 40 : 480;

/// A column whose sum of squares is below `faint_squares` is multiplied by `faint_lift` before its reflector
/// is made, or those squares would underflow. Its products with any other column then stay in range.
template <std::floating_point R>
inline constexpr R faint_squares = static_cast<R>(std::same_as<R, float> ? 0x1p-80 : 0x1p-880);
template <std::floating_point R>
inline constexpr R faint_lift = static_cast<R>(std::same_as<R, float> ? 0x1p90 : 0x1p930);

/// A tail with no more than this sum of squares after the lift was subnormal before, and is dropped.
template <std::floating_point R>
inline constexpr R negligible_squares = 16 * (std::numeric_limits<R>::min() *
                                              faint_lift<R>)*(std::numeric_limits<R>::min() * faint_lift<R>);

/// A = Q R for at most band_width columns, with Q = I - V T Vᴴ. V is left below the diagonal. Where there are
/// fewer rows than columns, the surplus reflectors have tau = 0.
template <Scalar T>
void geqrt(Cpu& worker, Tile<T> a, T* tau, Tile<T> t);
template <Scalar T>
void geqrt(Cuda& worker, Tile<T> a, T* tau, Tile<T> t);

template <Scalar T>
constexpr Index geqrt_scratch_bytes(Index rows, Index cols) {
  return scratch_bytes<T>(rows, cols) + (Index{576} << 10);
}

/// Reduces the first `count` columns of a lower triangle to tridiagonal form, and leaves the rest to be
/// updated by -L Rᴴ. L gets the columns v₀ w₀ v₁ w₁ …, and R gets w₀ v₀ w₁ v₁ ….
template <Scalar T>
void latrd(Cpu& worker, Tile<T> a, Index count, T* tau, Tile<T> l, Tile<T> r);
template <Scalar T>
void latrd(Cuda& worker, Tile<T> a, Index count, T* tau, Tile<T> l, Tile<T> r);

template <Scalar T>
constexpr Index latrd_scratch_bytes(Index rows) {
  return scratch_bytes<T>(rows + 128, std::min<Index>(rows / 4, 256) + rows / 64 + 8) + (Index{64} << 10);
}

/// Reduces all of a lower triangle, of two rows or more. On a GPU it must fit in shared memory.
template <Scalar T>
void hetd2(Cpu& worker, Tile<T> a, T* tau);
template <Scalar T>
void hetd2(Cuda& worker, Tile<T> a, T* tau);

template <Scalar T>
constexpr Index hetd2_scratch_bytes(Index rows) {
  return scratch_bytes<T>(rows, rows);
}

/// What the registers allow.
constexpr Index hetd2_max_rows(Index entry_bytes) { return entry_bytes > 8 ? 1536 : 2048; }
inline constexpr Index hetd2_common_bytes = 512;
inline constexpr Index hetd2_column_extra = 19;  ///< entries that go with each column

/// Of a thread block with so many columns.
constexpr Index hetd2_shared_bytes(Index rows, Index columns, Index entry_bytes) {
  return hetd2_common_bytes + columns * (rows + hetd2_column_extra) * entry_bytes;
}

// The second stage. Sweep s clears column s of the band, and chases the bulge to the end with one reflector
// for each band_width rows from s + 1 on. These are kept end to end in one column, each with tau in the place
// of its 1. The last sweep has the first column, so that those of all sweeps fill a strict upper triangle.

/// Runs some sweeps on a lower band with 2 band_width rows. `reflectors` may have no data.
template <Scalar T>
void chase_bulges(Cpu& worker, Range sweeps, Tile<T> band, Tile<T> reflectors);
template <Scalar T>
void chase_bulges(Cuda& worker, Range sweeps, Tile<T> band, Tile<T> reflectors);

/// The same for a band that has no upper half, on its way to a real lower bidiagonal. Each step has a
/// reflector from the left and another from the right, for the same rows. `band` has band_width more rows on
/// top, for what fills in above the diagonal. The reflectors have data on both sides or on neither.
template <Scalar T>
void chase_to_bidiagonal(Cpu& worker, Range sweeps, Tile<T> band, Tile<T> left, Tile<T> right);
template <Scalar T>
void chase_to_bidiagonal(Cuda& worker, Range sweeps, Tile<T> band, Tile<T> left, Tile<T> right);

constexpr Index chase_scratch_bytes(Index sweeps) { return scratch_bytes<int>(sweeps + 2, 8); }

/// Z = Q Z or Qᴴ Z, for the Q of the sweeps that `reflectors` holds. Z has the rows that the first of them
/// touches, from `origin` on. Both may be turned.
template <Scalar T>
void apply_sweeps(Cpu& worker, bool adjoint, Index origin, Tile<T> reflectors, Tile<T> z);
template <Scalar T>
void apply_sweeps(Cuda& worker, bool adjoint, Index origin, Tile<T> reflectors, Tile<T> z);

template <Scalar T>
constexpr Index apply_sweeps_scratch_bytes(Index rows) {
  return scratch_bytes<T>(ceil_div(rows + 8, band_width<T>) * (band_width<T> + 8), 2 * 128);
}

}  // namespace tegula::kernels
