// Those of the kernels that an OpenCL device has. The headers that declare them for the other workers say
// what they do.
#pragma once

#include <algorithm>

#include "kernels/panels/householder.hpp"
#include "kernels/spectral/eigen.hpp"

namespace tegula::kernels {

void* allocate_scratch(OpenCl& worker, Index bytes);
void reuse_scratch(OpenCl& worker);
void copy_bytes(OpenCl& worker, Tile<std::byte> from, Tile<std::byte> to);
void fetch(OpenCl& worker, const void* from, void* to, Index bytes);

template <Scalar T>
void copy(OpenCl& worker, Mask mask, T alpha, Tile<T> a, Tile<T> b);
template <Scalar T>
void fill(OpenCl& worker, Mask mask, T off_diagonal, T diagonal, Tile<T> a);
template <Scalar From, Scalar To>
void convert(OpenCl& worker, Conversion how, const int* exponent, Tile<From> a, Tile<To> b);
template <Scalar T>
void measure_columns(OpenCl& worker, Measure measure, Mask mask, Tile<T> a, double* totals);
template <Scalar T>
void laswp(OpenCl& worker, Direction direction, Tile<T> a, const Index* pivots, Index count, Index origin);

template <Scalar T>
void blas_gemm(OpenCl& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c);
template <Scalar T>
void blas_herk(OpenCl& worker, Uplo uplo, Real<T> alpha, Tile<T> a, Real<T> beta, Tile<T> c);
template <Scalar T>
void blas_her2k(OpenCl& worker, Uplo uplo, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c);
template <Scalar T>
void blas_trsm(OpenCl& worker, Side side, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b);
template <Scalar T>
void blas_trmm(OpenCl& worker, Side side, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b);

template <Scalar T>
void apply_sweeps(OpenCl& worker, bool adjoint, Index origin, Tile<T> reflectors, Tile<T> z);

/// How many blocks of reflectors apply_sweeps writes out at a time: as many as take the room that Z does.
template <Scalar T>
struct ExpandedSweeps {
  static constexpr Index b = band_width<T>;

  ExpandedSweeps(Index rows, Index cols)
      : blocks(std::clamp<Index>(rows * cols / (4 * b * b), 1, ceil_div(std::max<Index>(rows, 1), b))),
        bytes(2 * scratch_bytes<T>(2 * b * blocks, b) + scratch_bytes<T>(b, cols)) {}

  Index blocks;
  Index bytes;
};

}  // namespace tegula::kernels
