// cuBLAS, through its 64-bit interface.
#include <array>
#include <type_traits>

#include "kernels/core/blas.hpp"
#include "kernels/cuda/core/emulated_gemm.hpp"
#include "kernels/cuda/core/large_gemm.hpp"
#include "kernels/cuda/hopper/split_gemm.hpp"
#include "kernels/cuda/worker.hpp"

namespace tegula::kernels {
namespace {

/// The address as cuBLAS types it.
template <Scalar T>
auto* raw(T* address) {
  using Raw = decltype(by_precision<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));
  return reinterpret_cast<Raw*>(address);
}

/// cuBLAS's complex types are aligned more strictly than the standard's.
template <Scalar T>
struct alignas(sizeof(T)) Aligned {
  T value;
};

cublasFillMode_t code(Uplo uplo) {
  return uplo == Uplo::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}
cublasSideMode_t code(Side side) { return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }
cublasDiagType_t code(Diag diag) { return diag == Diag::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT; }

/// cuBLAS reads C, NaN and all, if a part of beta is a negative zero.
template <Scalar T>
T unsigned_if_zero(T beta) {
  return beta == T{0} ? T{0} : beta;
}

/// cuBLAS lets NaN through from imaginary parts of the diagonal, which BLAS says are not read.
template <Scalar T>
void make_diagonal_real(Cuda& worker, Tile<T> c) {
  if constexpr (is_complex<T>) {
    const Tile<Real<T>> imaginary{reinterpret_cast<Real<T>*>(c.data) + 1, 1, c.cols, 2 * (c.ld + 1)};
    fill(worker, {}, Real<T>{0}, Real<T>{0}, imaginary);
  }
}

template <Scalar T>
void multiply(Cuda& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c) {
  const auto gemm = by_precision<T>(cublasSgemm_64, cublasDgemm_64, cublasCgemm_64, cublasZgemm_64);
  Aligned<T> times{alpha};
  Aligned<T> keep{unsigned_if_zero(beta)};
  if constexpr (std::same_as<Real<T>, double>) {
    if (emulated_gemm(worker, worker.product_room(), times.value, a, b, keep.value, c)) return;
    if (worker.large_gemm().run(worker, times.value, a, b, keep.value, c)) return;
  } else {
    if (worker.is_hopper() && gemm_in_parts(worker, worker.product_room(), alpha, a, b, beta, c)) return;
  }
  check(gemm(worker.blas(), operation_of(a.orientation), operation_of(b.orientation), c.rows, c.cols, a.cols,
             raw(&times.value), raw(a.data), a.ld, raw(b.data), b.ld, raw(&keep.value), raw(c.data), c.ld),
        "running gemm");
}

/// cuBLAS's fastest kernels move doubles in pairs, so each array's columns must be aligned and of even
/// length. The others take a third longer. So an odd row, column or term of a large product gets a call of
/// its own.
void multiply_in_pairs(Cuda& worker, double alpha, Tile<double> a, Tile<double> b, double beta,
                       Tile<double> c) {
  constexpr Index least_side = 1024;             // that call reads a whole operand again
  constexpr Index least_terms = Index{1} << 31;  // and takes a launch
  const bool pays =
      is_aligned(a) && is_aligned(b) && is_aligned(c) && c.rows * c.cols * a.cols >= least_terms;
  const auto kept = [&](Index side, bool is_stored_down) {
    return pays && is_stored_down && side >= least_side ? side - side % 2 : side;
  };
  const Index m = kept(c.rows, true);
  const Index n = kept(c.cols, b.orientation.transposed);
  const Index k = kept(a.cols, a.orientation.transposed || !b.orientation.transposed);
  multiply(worker, alpha, a.block(0, 0, m, k), b.block(0, 0, k, n), beta, c.block(0, 0, m, n));
  if (k < a.cols) multiply(worker, alpha, a.block(0, k, m, 1), b.block(k, 0, 1, n), 1.0, c.block(0, 0, m, n));
  if (n < c.cols)
    multiply(worker, alpha, a.block(0, 0, m, a.cols), b.block(0, n, b.rows, 1), beta, c.block(0, n, m, 1));
  if (m < c.rows) multiply(worker, alpha, a.block(m, 0, 1, a.cols), b, beta, c.block(m, 0, 1, c.cols));
}

/// `strides` lead from A, B and C to the matrices of the next product.
template <Scalar T>
void multiply_many(Cuda& worker, Index count, std::array<Index, 3> strides, T alpha, Tile<T> a, Tile<T> b,
                   T beta, Tile<T> c) {
  const auto gemms = by_precision<T>(cublasSgemmStridedBatched_64, cublasDgemmStridedBatched_64,
                                     cublasCgemmStridedBatched_64, cublasZgemmStridedBatched_64);
  Aligned<T> times{alpha};
  Aligned<T> keep{beta};
  check(gemms(worker.blas(), operation_of(a.orientation), operation_of(b.orientation), c.rows, c.cols, a.cols,
              raw(&times.value), raw(a.data), a.ld, strides[0], raw(b.data), b.ld, strides[1],
              raw(&keep.value), raw(c.data), c.ld, strides[2], count),
        "running gemm");
}

}  // namespace

template <Scalar T>
void blas_gemm(Cuda& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c) {
  if constexpr (std::same_as<T, double>) {
    multiply_in_pairs(worker, alpha, a, b, beta, c);
  } else {
    multiply(worker, alpha, a, b, beta, c);
  }
}

template <Scalar T>
void blas_gemms(Cuda& worker, Index count, Index stride, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c) {
  multiply_many(worker, count, {stride, stride, stride}, alpha, a, b, beta, c);
}

template <Scalar T>
void add_gram_runs(Cuda& worker, Index run, Tile<T> v, Tile<T> sums) {
  for (Index top = 0; top < v.rows;) {
    const Tile<T> first = v.block(top, 0, std::min(run, v.rows - top), v.cols);
    const Index count = std::min(sums.cols / v.cols, (v.rows - top) / first.rows);
    multiply_many(worker, count, {first.rows, first.rows, sums.ld * v.cols}, T{1}, adjoint(first), first,
                  top == 0 ? T{0} : T{1}, sums.block(0, 0, v.cols, v.cols));
    top += count * first.rows;
  }
}

template <Scalar T>
void blas_herk(Cuda& worker, Uplo uplo, Real<T> alpha, Tile<T> a, Real<T> beta, Tile<T> c) {
  const auto herk = by_precision<T>(cublasSsyrk_64, cublasDsyrk_64, cublasCherk_64, cublasZherk_64);
  make_diagonal_real(worker, c);
  beta = unsigned_if_zero(beta);
  check(herk(worker.blas(), code(uplo), operation_of(a.orientation), c.rows, a.cols, &alpha, raw(a.data),
             a.ld, &beta, raw(c.data), c.ld),
        "running herk");
}

template <Scalar T>
void blas_her2k(Cuda& worker, Uplo uplo, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c) {
  const auto her2k = by_precision<T>(cublasSsyr2k_64, cublasDsyr2k_64, cublasCher2k_64, cublasZher2k_64);
  Aligned<T> times{alpha};
  make_diagonal_real(worker, c);
  beta = unsigned_if_zero(beta);
  check(her2k(worker.blas(), code(uplo), operation_of(a.orientation), c.rows, a.cols, raw(&times.value),
              raw(a.data), a.ld, raw(b.data), b.ld, &beta, raw(c.data), c.ld),
        "running her2k");
}

template <Scalar T>
void blas_trmm(Cuda& worker, Side side, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b) {
  const auto trmm = by_precision<T>(cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64, cublasZtrmm_64);
  Aligned<T> times{alpha};
  check(trmm(worker.blas(), code(side), code(a.stored(uplo)), operation_of(a.orientation), code(diag), b.rows,
             b.cols, raw(&times.value), raw(a.data), a.ld, raw(b.data), b.ld, raw(b.data), b.ld),
        "running trmm");
}

#define INSTANTIATE(T)                                                            \
  template void add_gram_runs(Cuda&, Index, Tile<T>, Tile<T>);                    \
  template void blas_gemms(Cuda&, Index, Index, T, Tile<T>, Tile<T>, T, Tile<T>); \
  template void blas_gemm(Cuda&, T, Tile<T>, Tile<T>, T, Tile<T>);                \
  template void blas_herk(Cuda&, Uplo, Real<T>, Tile<T>, Real<T>, Tile<T>);       \
  template void blas_her2k(Cuda&, Uplo, T, Tile<T>, Tile<T>, Real<T>, Tile<T>);   \
  template void blas_trmm(Cuda&, Side, Uplo, Diag, T, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
