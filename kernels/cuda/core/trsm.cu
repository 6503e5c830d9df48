// The triangular solve: halve the triangle, so that most of the work is gemm, and substitute in the small
// triangles that remain. No block is inverted, so it is backward stable.
#include "kernels/core/blas.hpp"
#include "kernels/cuda/core/substitute.cuh"

namespace tegula::kernels {
namespace {

template <Scalar T>
void solve_leaf(Cuda& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  using N = Number<T>;
  Strided<N> l = strided(a);
  Strided<N> x = strided(b);
  if (uplo == Uplo::upper) read_backward(l, x);
  using S = Substitution<N>;
  const Grid grid{static_cast<unsigned>(ceil_div(b.cols, S::cols_per_block)), S::warps * warp_size, false,
                  sizeof(typename S::Shared)};
  launch(worker, grid, substitute<N>, diag == Diag::unit, a.orientation.conjugated, l, x);
}

/// B = A⁻¹ B, where B is not conjugated.
template <Scalar T>
void solve(Cuda& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  constexpr Index leaf = Substitution<Number<T>>::max_rows;
  if (a.rows <= leaf) return solve_leaf(worker, uplo, diag, a, b);
  const Index half = round_up(ceil_div(a.rows, 2), leaf);
  const Index first = uplo == Uplo::lower ? 0 : half;
  const Index second = uplo == Uplo::lower ? half : 0;
  const Index n1 = uplo == Uplo::lower ? half : a.rows - half;
  const Index n2 = a.rows - n1;
  const Tile<T> x1 = b.block(first, 0, n1, b.cols);
  const Tile<T> x2 = b.block(second, 0, n2, b.cols);
  solve(worker, uplo, diag, a.block(first, first, n1, n1), x1);
  gemm(worker, T{-1}, a.block(second, first, n2, n1), x1, T{1}, x2);
  solve(worker, uplo, diag, a.block(second, second, n2, n2), x2);
}

}  // namespace

template <Scalar T>
void blas_trsm(Cuda& worker, Side side, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  if (side == Side::left) return solve(worker, uplo, diag, a, b);
  solve(worker, opposite(uplo), diag, transposed(a), transposed(b));
}

#define INSTANTIATE(T) template void blas_trsm(Cuda&, Side, Uplo, Diag, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
