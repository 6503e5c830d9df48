// The kernels that each kind of worker implements: kernels/cpu/ on a core, and kernels/cuda/ by queuing
// work on a stream. All other kernels are templates over these. kernels/opencl/primitives.hpp lists those
// that an OpenCL device has.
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

/// How far the scratch is in use.
Index scratch_mark(const Cpu& worker);
Index scratch_mark(const Cuda& worker);

/// Ends the life of the scratch that was allocated since the mark, for the next part of a task.
void reuse_scratch(Cpu& worker, Index mark = 0);
void reuse_scratch(Cuda& worker, Index mark = 0);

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

/// Brings bytes from the worker's memory to the host, once the work before is done.
void fetch(Cpu& worker, const void* from, void* to, Index bytes);
void fetch(Cuda& worker, const void* from, void* to, Index bytes);

/// B = alpha A under the mask. A may be B. With alpha = 1 the bits are kept.
template <Scalar T>
void copy(Cpu& worker, Mask mask, T alpha, Tile<T> a, Tile<T> b);
template <Scalar T>
void copy(Cuda& worker, Mask mask, T alpha, Tile<T> a, Tile<T> b);

template <Scalar T>
void fill(Cpu& worker, Mask mask, T off_diagonal, T diagonal, Tile<T> a);
template <Scalar T>
void fill(Cuda& worker, Mask mask, T off_diagonal, T diagonal, Tile<T> a);

/// Adds the moduli under the mask in each column of A to that column's total. NaN stays NaN.
template <Scalar T>
void measure_columns(Cpu& worker, Measure measure, Mask mask, Tile<T> a, double* totals);
template <Scalar T>
void measure_columns(Cuda& worker, Measure measure, Mask mask, Tile<T> a, double* totals);

// The kernels that report through `info` leave it alone unless it is 0. Their `origin` is the index, in
// the whole matrix, of the tile's first row and column; what they write counts from 1 in that matrix.

/// Reports the first zero on the diagonal.
template <Scalar T>
void check_diagonal(Cpu& worker, Tile<T> a, Index origin, Index* info);
template <Scalar T>
void check_diagonal(Cuda& worker, Tile<T> a, Index origin, Index* info);

/// A = L Lᴴ in the lower triangle. Reports the first pivot that is not positive, or is NaN.
template <Scalar T>
void potrf(Cpu& worker, Tile<T> a, Index origin, Index* info);
template <Scalar T>
void potrf(Cuda& worker, Tile<T> a, Index origin, Index* info);

/// LU with partial pivoting of a few columns. Reports the first zero pivot. The rows stay in their
/// places: laswp then puts the factors in order.
template <Scalar T>
void getf2(Cpu& worker, Tile<T> a, Index* pivots, Index origin, Index* info, void* workspace);
template <Scalar T>
void getf2(Cuda& worker, Tile<T> a, Index* pivots, Index origin, Index* info, void* workspace);

/// The most columns of this height that getf2 takes.
template <Scalar T>
Index getf2_width(Cpu& worker, Index rows);
template <Scalar T>
Index getf2_width(Cuda& worker, Index rows);

/// It comes out of the scratch, and serves all calls of getf2 on one panel.
void* getf2_workspace(Cpu& worker);
void* getf2_workspace(Cuda& worker);
inline constexpr Index getf2_workspace_bytes = Index{44} << 10;

/// Exchanges row i of A with row pivots[i] - 1 - origin, for each of `count` pivots in turn.
template <Scalar T>
void laswp(Cpu& worker, Direction direction, Tile<T> a, const Index* pivots, Index count, Index origin);
template <Scalar T>
void laswp(Cuda& worker, Direction direction, Tile<T> a, const Index* pivots, Index count, Index origin);

/// On a GPU, up to this many swaps need no scratch.
inline constexpr Index laswp_few = 128;

/// How laswp on a GPU moves more rows than that: through a buffer, some columns at a time.
template <Scalar T>
struct SwapBuffer {
  SwapBuffer(Index rows, Index cols, Index count)
      : moves(std::max<Index>(1, std::min(rows, 2 * count))),
        width(
            std::clamp<Index>((Index{32} << 20) / (moves * Index{sizeof(T)}), 1, std::max<Index>(cols, 1))) {}

  Index bytes() const { return scratch_bytes<int>(2, moves) + scratch_bytes<T>(moves, width); }

  Index moves;
  Index width;
};

// Level 3 BLAS as the standard defines it: the output is neither transposed nor conjugated, and an input is
// conjugated only if it is transposed. kernels/core/blas.hpp brings any tiles into this form. `uplo` speaks
// of the view, not of the array.

template <Scalar T>
void blas_gemm(Cpu& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c);
template <Scalar T>
void blas_gemm(Cuda& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c);

/// A complex A is plain or adjoint.
template <Scalar T>
void blas_herk(Cpu& worker, Uplo uplo, Real<T> alpha, Tile<T> a, Real<T> beta, Tile<T> c);
template <Scalar T>
void blas_herk(Cuda& worker, Uplo uplo, Real<T> alpha, Tile<T> a, Real<T> beta, Tile<T> c);

/// As herk, with B oriented as A is.
template <Scalar T>
void blas_her2k(Cpu& worker, Uplo uplo, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c);
template <Scalar T>
void blas_her2k(Cuda& worker, Uplo uplo, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c);

template <Scalar T>
void blas_trsm(Cpu& worker, Side side, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b);
template <Scalar T>
void blas_trsm(Cuda& worker, Side side, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b);

template <Scalar T>
void blas_trmm(Cpu& worker, Side side, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b);
template <Scalar T>
void blas_trmm(Cuda& worker, Side side, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b);

}  // namespace tegula::kernels
