// The batched triangular solve, Cholesky, LU, QR and least squares. No matrix may be empty.
#pragma once

#include <vector>

#include "src/cli/bench/cuda_peer/stacks.hpp"

namespace tegula::cli::vendor {

/// A stack's sizes, as these routines take them.
struct BatchSizes {
  int m;
  int n;
  int count;

  template <class T>
  explicit BatchSizes(const StackView<T>& a)
      : m(static_cast<int>(a.first().rows())),
        n(static_cast<int>(a.first().cols())),
        count(static_cast<int>(a.count())) {}
};

template <Scalar T>
PeerCall batched_trsv(const Libraries& cuda, const StackView<T>& l, const StackView<T>& b) {
  const BatchSizes size(l);
  const Batch<T> on_l(l, cuda.memory);
  const Batch<T> on_b(b, cuda.memory);
  return [=] {
    alignas(16) T one = 1;
    on_l.upload();
    on_b.upload();
    check(pick<T>(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched, cublasZtrsmBatched)(
              cuda.blas.get(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
              size.n, 1, native(&one), on_l.addresses(), size.n, on_b.addresses(), size.n, size.count),
          "cublas?trsmBatched");
    on_b.download();
    gpu::synchronize();
    return 0;
  };
}

template <Scalar T>
PeerCall batched_cholesky(const Libraries& cuda, const StackView<T>& a, const StackView<T>& b) {
  const BatchSizes size(a);
  const bool solves = b.first().cols() > 0;
  const Batch<T> on_a(a, cuda.memory);
  const Batch<T> on_b(b, cuda.memory);
  const Integers infos(a.count() + 1);  // The last is that of potrs.
  return [=] {
    on_a.upload();
    on_b.upload();
    check(pick<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                  cusolverDnZpotrfBatched)(cuda.solver.get(), CUBLAS_FILL_MODE_LOWER, size.n,
                                           on_a.addresses(), size.n, infos.data(), size.count),
          "cusolverDn?potrfBatched");
    if (solves) {
      check(pick<T>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched, cusolverDnCpotrsBatched,
                    cusolverDnZpotrsBatched)(cuda.solver.get(), CUBLAS_FILL_MODE_LOWER, size.n, 1,
                                             on_a.addresses(), size.n, on_b.addresses(), size.n,
                                             infos.data() + size.count, size.count),
            "cusolverDn?potrsBatched");
    }
    on_a.download();
    on_b.download();
    return infos.first_failure();
  };
}

/// For square matrices. cuBLAS's pivots have 32 bits.
template <Scalar T>
PeerCall batched_lu(const Libraries& cuda, const StackView<T>& a, const Integers& pivots,
                    const StackView<T>& b) {
  const BatchSizes size(a);
  const bool solves = b.first().cols() > 0;
  const Batch<T> on_a(a, cuda.memory);
  const Batch<T> on_b(b, cuda.memory);
  const Integers infos(a.count());
  return [=]() -> Index {
    on_a.upload();
    on_b.upload();
    check(pick<T>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched)(
              cuda.blas.get(), size.n, on_a.addresses(), size.n, pivots.data(), infos.data(), size.count),
          "cublas?getrfBatched");
    int refusal = 0;
    if (solves) {
      check(pick<T>(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched, cublasZgetrsBatched)(
                cuda.blas.get(), CUBLAS_OP_N, size.n, 1, on_a.addresses(), size.n, pivots.data(),
                on_b.addresses(), size.n, &refusal, size.count),
            "cublas?getrsBatched");
    }
    on_a.download();
    on_b.download();
    if (cuda.memory != Memory::device) pivots.read();
    return refusal != 0 ? refusal : infos.first_failure();
  };
}

inline void widen_pivots(const Integers& from, const StackView<Index>& to) {
  const std::span<const int> narrow = from.read();
  const std::vector<Index> wide(narrow.begin(), narrow.end());
  gpu::copy(to.first().data(), wide.data(), sizeof(Index) * wide.size());
}

template <Scalar T>
PeerCall batched_qr(const Libraries& cuda, const StackView<T>& a, const StackView<T>& tau) {
  const BatchSizes size(a);
  const Batch<T> on_a(a, cuda.memory);
  const Batch<T> on_tau(tau, cuda.memory);
  return [=] {
    int refusal = 0;
    on_a.upload();
    check(pick<T>(cublasSgeqrfBatched, cublasDgeqrfBatched, cublasCgeqrfBatched, cublasZgeqrfBatched)(
              cuda.blas.get(), size.m, size.n, on_a.addresses(), size.m, on_tau.addresses(), &refusal,
              size.count),
          "cublas?geqrfBatched");
    on_a.download();
    on_tau.download();
    gpu::synchronize();
    return refusal;
  };
}

/// For tall or square matrices.
template <Scalar T>
PeerCall batched_least_squares(const Libraries& cuda, const StackView<T>& a, const StackView<T>& b) {
  const BatchSizes size(a);
  const Batch<T> on_a(a, cuda.memory);
  const Batch<T> on_b(b, cuda.memory);
  const Integers infos(a.count());
  return [=]() -> Index {
    int refusal = 0;
    on_a.upload();
    on_b.upload();
    check(pick<T>(cublasSgelsBatched, cublasDgelsBatched, cublasCgelsBatched, cublasZgelsBatched)(
              cuda.blas.get(), CUBLAS_OP_N, size.m, size.n, 1, on_a.addresses(), size.m, on_b.addresses(),
              size.m, &refusal, infos.data(), size.count),
          "cublas?gelsBatched");
    on_a.download();
    on_b.download();
    return refusal != 0 ? refusal : infos.first_failure();
  };
}

}  // namespace tegula::cli::vendor
