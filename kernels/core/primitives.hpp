// The workers, and what every other kernel is built from: scratch memory, copies and level 3 BLAS.
//
// A kernel's first parameter is the worker that runs it. A kernel that is declared once for each kind of
// worker is written in that back end's folder: kernels/cpu/ computes at once, and kernels/cuda/ and
// kernels/opencl/ queue work. A kernel that is a template over the worker is written once, in terms of those.
#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/core/tile.hpp"

namespace tegula::kernels {

class Cpu;
class Cuda;
class OpenCl;

inline constexpr Index scratch_alignment = 256;

/// Memory that lasts until the task ends. On a GPU it comes out of what the task has declared.
void* allocate_scratch(Cpu& worker, Index bytes);
void* allocate_scratch(Cuda& worker, Index bytes);
void* allocate_scratch(OpenCl& worker, Index bytes);

/// How far the scratch is in use, to be passed to reuse_scratch later.
Index scratch_mark(const Cpu& worker);
Index scratch_mark(const Cuda& worker);

/// Ends the life of the scratch that was allocated since the mark, for the next part of a task.
void reuse_scratch(Cpu& worker, Index mark = 0);
void reuse_scratch(Cuda& worker, Index mark = 0);
void reuse_scratch(OpenCl& worker);

template <class T>
constexpr Index scratch_bytes(Index rows, Index cols) {
  return round_up(rows * cols * Index{sizeof(T)}, scratch_alignment);
}

template <class T, class Worker>
Tile<T> scratch(Worker& worker, Index rows, Index cols) {
  return {static_cast<T*>(allocate_scratch(worker, scratch_bytes<T>(rows, cols))), rows, cols, rows};
}

/// Scratch that is turned as another tile is, so that products of the two need no copy.
template <class T, class Worker>
Tile<T> scratch(Worker& worker, Index rows, Index cols, Orientation orientation) {
  if (orientation.transposed) std::swap(rows, cols);
  return scratch<T>(worker, rows, cols).turned(orientation);
}

/// Copies columns of bytes, whatever they hold.
void copy_bytes(Cpu& worker, Tile<std::byte> from, Tile<std::byte> to);
void copy_bytes(Cuda& worker, Tile<std::byte> from, Tile<std::byte> to);
void copy_bytes(OpenCl& worker, Tile<std::byte> from, Tile<std::byte> to);

/// Brings bytes from the worker's memory to the host, once the work before is done.
void fetch(Cpu& worker, const void* from, void* to, Index bytes);
void fetch(Cuda& worker, const void* from, void* to, Index bytes);
void fetch(OpenCl& worker, const void* from, void* to, Index bytes);

/// B = alpha A under the mask. A may be B. With alpha = 1 the bits are kept.
template <Scalar T>
void copy(Cpu& worker, Mask mask, T alpha, Tile<T> a, Tile<T> b);
template <Scalar T>
void copy(Cuda& worker, Mask mask, T alpha, Tile<T> a, Tile<T> b);
template <Scalar T>
void copy(OpenCl& worker, Mask mask, T alpha, Tile<T> a, Tile<T> b);

template <Scalar T>
void fill(Cpu& worker, Mask mask, T off_diagonal, T diagonal, Tile<T> a);
template <Scalar T>
void fill(Cuda& worker, Mask mask, T off_diagonal, T diagonal, Tile<T> a);
template <Scalar T>
void fill(OpenCl& worker, Mask mask, T off_diagonal, T diagonal, Tile<T> a);

// Level 3 BLAS as the standard defines it: the output is neither transposed nor conjugated, and an input is
// conjugated only if it is transposed. kernels/core/blas.hpp brings any tiles into this form. `uplo` speaks
// of the view, not of the array.

template <Scalar T>
void blas_gemm(Cpu& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c);
template <Scalar T>
void blas_gemm(Cuda& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c);
template <Scalar T>
void blas_gemm(OpenCl& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c);

/// The same for `count` products, in each of which all three matrices lie `stride` entries further on.
template <Scalar T>
void blas_gemms(Cuda& worker, Index count, Index stride, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c);

/// A complex A is plain or adjoint.
template <Scalar T>
void blas_herk(Cpu& worker, Uplo uplo, Real<T> alpha, Tile<T> a, Real<T> beta, Tile<T> c);
template <Scalar T>
void blas_herk(Cuda& worker, Uplo uplo, Real<T> alpha, Tile<T> a, Real<T> beta, Tile<T> c);
template <Scalar T>
void blas_herk(OpenCl& worker, Uplo uplo, Real<T> alpha, Tile<T> a, Real<T> beta, Tile<T> c);

/// As herk, with B oriented as A is.
template <Scalar T>
void blas_her2k(Cpu& worker, Uplo uplo, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c);
template <Scalar T>
void blas_her2k(Cuda& worker, Uplo uplo, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c);
template <Scalar T>
void blas_her2k(OpenCl& worker, Uplo uplo, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c);

template <Scalar T>
void blas_trsm(Cpu& worker, Side side, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b);
template <Scalar T>
void blas_trsm(Cuda& worker, Side side, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b);
template <Scalar T>
void blas_trsm(OpenCl& worker, Side side, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b);

template <Scalar T>
void blas_trmm(Cpu& worker, Side side, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b);
template <Scalar T>
void blas_trmm(Cuda& worker, Side side, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b);
template <Scalar T>
void blas_trmm(OpenCl& worker, Side side, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b);

}  // namespace tegula::kernels
