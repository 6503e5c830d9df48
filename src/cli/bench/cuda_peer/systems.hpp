// cuBLAS's product and triangular solve, and cuSOLVER's Cholesky and LU.
#pragma once

#include <span>

#include "src/cli/bench/cuda_peer/libraries.hpp"

namespace tegula::cli::vendor {

template <Scalar T>
PeerCall gemm(const Libraries& cuda, MatrixView<T> a, MatrixView<T> b, MatrixView<T> c) {
  const Mirror<T> on_a(a, cuda.memory);
  const Mirror<T> on_b(b, cuda.memory);
  const Mirror<T> on_c(c, cuda.memory);
  return [=] {
    alignas(16) const T alpha = -1;  // CUDA's complex types are aligned more strictly than std::complex.
    alignas(16) const T beta = 1;
    on_a.upload();
    on_b.upload();
    on_c.upload();
    check(cublasGemmEx_64(cuda.blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, c.rows(), c.cols(), a.cols(), &alpha,
                          on_a.data(), type<T>, a.ld(), on_b.data(), type<T>, b.ld(), &beta, on_c.data(),
                          type<T>, c.ld(), is_double<T> ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                          CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx");
    on_c.download();
    gpu::synchronize();
    return 0;
  };
}

template <Scalar T>
PeerCall trsv(const Libraries& cuda, MatrixView<T> l, MatrixView<T> b) {
  const Mirror<T> on_l(l, cuda.memory);
  const Mirror<T> on_b(b, cuda.memory);
  return [=] {
    on_l.upload();
    on_b.upload();
    check(pick<T>(cublasStrsv_64, cublasDtrsv_64, cublasCtrsv_64, cublasZtrsv_64)(
              cuda.blas.get(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, l.rows(),
              native(on_l.data()), l.ld(), native(on_b.data()), 1),
          "cublas?trsv");
    on_b.download();
    gpu::synchronize();
    return 0;
  };
}

template <Scalar T>
PeerCall cholesky(const Libraries& cuda, MatrixView<T> a, MatrixView<T> b) {
  const Mirror<T> on_a(a, cuda.memory);
  const Mirror<T> on_b(b, cuda.memory);
  Workspace work;
  check(cusolverDnXpotrf_bufferSize(cuda.solver.get(), cuda.params.get(), CUBLAS_FILL_MODE_LOWER, a.rows(),
                                    type<T>, on_a.data(), a.ld(), type<T>, &work.device_bytes,
                                    &work.host_bytes),
        "cusolverDnXpotrf_bufferSize");
  work.reserve();
  return [=]() mutable {
    on_a.upload();
    on_b.upload();
    check(cusolverDnXpotrf(cuda.solver.get(), cuda.params.get(), CUBLAS_FILL_MODE_LOWER, a.rows(), type<T>,
                           on_a.data(), a.ld(), type<T>, work.device.get(), work.device_bytes,
                           work.host.data(), work.host_bytes, work.info.get()),
          "cusolverDnXpotrf");
    int info = work.read_info();
    if (info == 0 && b.cols() > 0) {
      check(cusolverDnXpotrs(cuda.solver.get(), cuda.params.get(), CUBLAS_FILL_MODE_LOWER, a.rows(), b.cols(),
                             type<T>, on_a.data(), a.ld(), type<T>, on_b.data(), b.ld(), work.info.get()),
            "cusolverDnXpotrs");
      info = work.read_info();
    }
    on_a.download();
    on_b.download();
    gpu::synchronize();
    return info;
  };
}

template <Scalar T>
PeerCall lu(const Libraries& cuda, MatrixView<T> a, std::span<Index> pivots, MatrixView<T> b) {
  const Mirror<T> on_a(a, cuda.memory);
  const Mirror<T> on_b(b, cuda.memory);
  const Mirror<Index> on_pivots(pivots);
  Workspace work;
  check(cusolverDnXgetrf_bufferSize(cuda.solver.get(), cuda.params.get(), a.rows(), a.cols(), type<T>,
                                    on_a.data(), a.ld(), type<T>, &work.device_bytes, &work.host_bytes),
        "cusolverDnXgetrf_bufferSize");
  work.reserve();
  return [=]() mutable {
    on_a.upload();
    on_b.upload();
    check(cusolverDnXgetrf(cuda.solver.get(), cuda.params.get(), a.rows(), a.cols(), type<T>, on_a.data(),
                           a.ld(), on_pivots.data(), type<T>, work.device.get(), work.device_bytes,
                           work.host.data(), work.host_bytes, work.info.get()),
          "cusolverDnXgetrf");
    int info = work.read_info();
    if (info == 0 && b.cols() > 0) {
      check(cusolverDnXgetrs(cuda.solver.get(), cuda.params.get(), CUBLAS_OP_N, a.rows(), b.cols(), type<T>,
                             on_a.data(), a.ld(), on_pivots.data(), type<T>, on_b.data(), b.ld(),
                             work.info.get()),
            "cusolverDnXgetrs");
      info = work.read_info();
    }
    on_a.download();
    on_b.download();
    on_pivots.download();
    gpu::synchronize();
    return info;
  };
}

}  // namespace tegula::cli::vendor
