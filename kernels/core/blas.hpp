// Level 3 BLAS on tiles of any orientation. Each routine turns its equation until the output is a plain
// array. An input that BLAS then cannot express, one conjugated but not transposed, is copied first.
#pragma once

#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

/// Whether gemm, trsm and trmm copy an input, given the orientation of their output.
constexpr bool is_copied(Orientation input, Orientation output) {
  return (input ^ output) == Orientation{.conjugated = true};
}

/// Whether herk and her2k copy an input, which they can take only plain or adjoint.
template <Scalar T>
constexpr bool is_copied_for_hermitian(Orientation input, Orientation output) {
  const Orientation relative = input ^ output;
  return is_complex<T> && relative.transposed != relative.conjugated;
}

template <Scalar T, class Worker>
Tile<T> plain_copy(Worker& worker, Tile<T> a) {
  const Tile<T> plain = scratch<T>(worker, a.rows, a.cols);
  copy(worker, Mask{}, T{1}, a, plain);
  return plain;
}

/// `a` turned as `output` must be to become plain, in a form that BLAS takes.
template <Scalar T, class Worker>
Tile<T> turned_with(Worker& worker, Tile<T> a, Orientation output) {
  return is_copied(a.orientation, output) ? plain_copy(worker, a.turned(output)) : a.turned(output);
}

template <Scalar T>
T turned_with(T scalar, Orientation output) {
  return output.conjugated ? conjugate(scalar) : scalar;
}

/// C = alpha A B + beta C.
template <Scalar T, class Worker>
void gemm(Worker& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c) {
  const Orientation turn = c.orientation;
  if (turn.transposed) std::swap(a, b);
  blas_gemm(worker, turned_with(alpha, turn), turned_with(worker, a, turn), turned_with(worker, b, turn),
            turned_with(beta, turn), c.stored());
}

/// B = A⁻¹ B, for a triangular A.
template <Scalar T, class Worker>
void trsm(Worker& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  const Orientation turn = b.orientation;
  blas_trsm(worker, turn.transposed ? Side::right : Side::left, b.stored(uplo), diag,
            turned_with(worker, a, turn), b.stored());
}

/// B = alpha A B, for a triangular A.
template <Scalar T, class Worker>
void trmm(Worker& worker, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b) {
  const Orientation turn = b.orientation;
  blas_trmm(worker, turn.transposed ? Side::right : Side::left, b.stored(uplo), diag,
            turned_with(alpha, turn), turned_with(worker, a, turn), b.stored());
}

/// The transpose of a Hermitian matrix is its conjugate, so its array holds either the one or the other.
constexpr Orientation hermitian_turn(Orientation c) { return {.conjugated = c.transposed != c.conjugated}; }

/// C = alpha A Aᴴ + beta C, in the lower triangle.
template <Scalar T, class Worker>
void herk(Worker& worker, Real<T> alpha, Tile<T> a, Real<T> beta, Tile<T> c) {
  const bool copied = is_copied_for_hermitian<T>(a.orientation, c.orientation);
  a = a.turned(hermitian_turn(c.orientation));
  blas_herk(worker, c.stored(Uplo::lower), alpha, copied ? plain_copy(worker, a) : a, beta, c.stored());
}

template <Scalar T>
constexpr bool her2k_copies(Orientation a, Orientation b, Orientation c) {
  return a != b || is_copied_for_hermitian<T>(a, c);
}

/// C = alpha A Bᴴ + conj(alpha) B Aᴴ + beta C, in the lower triangle.
template <Scalar T, class Worker>
void her2k(Worker& worker, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c) {
  const bool copied = her2k_copies<T>(a.orientation, b.orientation, c.orientation);
  const Orientation turn = hermitian_turn(c.orientation);
  a = copied ? plain_copy(worker, a.turned(turn)) : a.turned(turn);
  b = copied ? plain_copy(worker, b.turned(turn)) : b.turned(turn);
  blas_her2k(worker, c.stored(Uplo::lower), turned_with(alpha, turn), a, b, beta, c.stored());
}

}  // namespace tegula::kernels
