// cuSOLVER's QR, and least squares built of it.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "src/cli/bench/cuda_peer/libraries.hpp"

namespace tegula::cli::vendor {

template <Scalar T>
PeerCall geqrf(const Libraries& cuda, MatrixView<T> a, T* tau) {
  const auto call = [=](auto routine, auto... rest) {
    return routine(cuda.solver.get(), cuda.params.get(), a.rows(), a.cols(), type<T>, a.data(), a.ld(),
                   type<T>, tau, type<T>, rest...);
  };
  return with_workspace(call, cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, "cusolverDnXgeqrf");
}

/// C = op(Q) C, with the Q of a tall or square matrix.
template <Scalar T>
PeerCall unmqr(const Libraries& cuda, cublasOperation_t op, MatrixView<T> a, T* tau, MatrixView<T> c) {
  // The workspace may be as large as A, and its query does not always notice an overflow.
  if (a.rows() * a.cols() > std::numeric_limits<int>::max()) {
    throw DeviceError("the matrix is too large for the integers of cuSOLVER's ormqr");
  }
  const auto m = static_cast<int>(a.rows());
  const auto call = [=](auto routine, auto... rest) {
    return routine(cuda.solver.get(), CUBLAS_SIDE_LEFT, op, m, static_cast<int>(c.cols()),
                   static_cast<int>(a.cols()), native(a.data()), m, native(tau), native(c.data()), m,
                   rest...);
  };
  return with_entries<T>(call,
                         pick<T>(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize,
                                 cusolverDnCunmqr_bufferSize, cusolverDnZunmqr_bufferSize),
                         pick<T>(cusolverDnSormqr, cusolverDnDormqr, cusolverDnCunmqr, cusolverDnZunmqr),
                         "cusolverDn?unmqr");
}

/// Overwrites the first rows of B with op(R)⁻¹ times them, where R is the upper triangle of a tall A.
template <Scalar T>
void solve_upper(const Libraries& cuda, cublasOperation_t op, MatrixView<T> a, MatrixView<T> b) {
  alignas(16) T one = 1;
  check(pick<T>(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64)(
            cuda.blas.get(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, op, CUBLAS_DIAG_NON_UNIT, a.cols(),
            b.cols(), native(&one), native(a.data()), a.ld(), native(b.data()), b.ld()),
        "cublas?trsm");
}

template <Scalar T>
PeerCall qr(const Libraries& cuda, MatrixView<T> a, std::span<T> tau) {
  if (tau.empty()) return [] { return 0; };
  const Mirror<T> on_a(a, cuda.memory);
  const Mirror<T> on_tau(tau);
  const PeerCall factor = geqrf<T>(cuda, {on_a.data(), a.rows(), a.cols()}, on_tau.data());
  return [=] {
    on_a.upload();
    const Index info = factor();
    on_a.download();
    on_tau.download();
    gpu::synchronize();
    return info;
  };
}

/// cuSOLVER has no LQ factorization, so a wide A goes through the QR of its adjoint.
template <Scalar T>
PeerCall least_squares(const Libraries& cuda, MatrixView<T> a, MatrixView<T> b) {
  const Index k = std::min(a.rows(), a.cols());
  if (k == 0) return [] { return 0; };
  const bool wide = a.rows() < a.cols();
  const Mirror<T> on_a(a, cuda.memory);
  const Mirror<T> on_b(b, cuda.memory);
  const MatrixView<T> given(on_a.data(), a.rows(), a.cols());
  const MatrixView<T> x(on_b.data(), b.rows(), b.cols());
  const Scratch<T> turned(wide ? a.cols() : 0, k);
  const Scratch<T> tau(k, 1);
  const MatrixView<T> tall = wide ? turned.view() : given;
  const PeerCall factor = geqrf<T>(cuda, tall, tau.view().data());
  const PeerCall apply_q = unmqr<T>(cuda, wide ? CUBLAS_OP_N : adjoint_op<T>, tall, tau.view().data(), x);
  const std::vector<T> zeros(wide ? x.rows() - k : 0);
  return [=, owners = std::pair(turned, tau)]() -> Index {
    on_a.upload();
    on_b.upload();
    if (wide) copy_adjoint<T>(cuda, given, tall);
    if (const Index info = factor(); info != 0) return info;
    if (wide) {
      solve_upper<T>(cuda, adjoint_op<T>, tall, x);
      for (Index j = 0; j < x.cols(); ++j) gpu::copy(&x(k, j), zeros.data(), sizeof(T) * zeros.size());
    }
    if (const Index info = apply_q(); info != 0) return info;
    if (wide) {
      copy_adjoint<T>(cuda, tall, given);
    } else {
      solve_upper<T>(cuda, CUBLAS_OP_N, tall, x);
    }
    on_a.download();
    on_b.download();
    gpu::synchronize();
    return 0;
  };
}

}  // namespace tegula::cli::vendor
