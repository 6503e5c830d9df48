// A product of which only the lower triangle is wanted. Below the squares on its diagonal, that triangle
// consists of squares of twice, four times the size and so on, and those of each size are one batched
// product. cuBLAS's syrkx takes as long as the whole product.
#include "kernels/cuda/core/gemmt.hpp"

#include "kernels/cuda/worker.hpp"
#include "kernels/indefinite/lasyf.hpp"

namespace tegula::kernels {
namespace {

/// C = C − L Wᵀ for `count` squares, each two of its sides further down the diagonal than the last.
template <Scalar T>
void update_squares(Cuda& worker, Index count, Tile<T> l, Tile<T> w, Tile<T> c) {
  using Raw = decltype(by_precision<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));
  const auto gemms = by_precision<T>(cublasSgemmStridedBatched_64, cublasDgemmStridedBatched_64,
                                     cublasCgemmStridedBatched_64, cublasZgemmStridedBatched_64);
  const auto raw = [](Tile<T> a) { return reinterpret_cast<Raw*>(a.data); };
  const auto alpha = std::bit_cast<Raw>(T{-1});
  const auto beta = std::bit_cast<Raw>(T{1});
  const Index step = 2 * c.rows;
  if (c.orientation.transposed) std::swap(l, w);
  check(gemms(worker.blas(), CUBLAS_OP_N, CUBLAS_OP_T, c.rows, c.cols, l.cols, &alpha, raw(l), l.ld, step,
              raw(w), w.ld, step, &beta, raw(c), c.ld, step * (c.ld + 1), count),
        "running gemm");
}

}  // namespace

template <Scalar T>
void gemmt(Cuda& worker, Tile<T> l, Tile<T> w, Tile<T> c) {
  const Index n = c.rows;
  update_diagonal_squares(worker, l, w, c);
  for (Index side = diagonal_square; side < n; side *= 2) {
    const Index whole = n / (2 * side);
    const Index batched = whole > 1 ? whole : 0;
    if (batched > 0) {
      update_squares(worker, batched, l.block(side, 0, side, l.cols), w.block(0, 0, side, w.cols),
                     c.block(side, 0, side, side));
    }
    for (Index left = 2 * side * batched; left + side < n; left += 2 * side) {
      const Index top = left + side;
      const Index height = std::min(side, n - top);
      gemm(worker, T{-1}, l.block(top, 0, height, l.cols), transposed(w.block(left, 0, side, w.cols)), T{1},
           c.block(top, left, height, side));
    }
  }
}

#define INSTANTIATE(T) template void gemmt(Cuda&, Tile<T>, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
