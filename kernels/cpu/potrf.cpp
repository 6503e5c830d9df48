// Cholesky of one tile, by halving. LAPACK's is not used, since OpenBLAS's reports success on NaN.
#include <cmath>

#include "kernels/panels/cholesky.hpp"

namespace tegula::kernels {
namespace {

/// Up to this order, plain loops cost less than calls of BLAS.
constexpr Index leaf = 16;

/// The factor of a conjugate is the conjugate of the factor, so the stored entries serve as they are.
template <Scalar T>
void unblocked(Tile<T> a, Index origin, Index* info) {
  for (Index k = 0; k < a.cols; ++k) {
    const Real<T> pivot = std::real(a(k, k));
    if (!(pivot > 0)) {
      *info = origin + k + 1;
      return;
    }
    const Real<T> root = std::sqrt(pivot);
    a(k, k) = root;
    for (Index i = k + 1; i < a.rows; ++i) a(i, k) /= root;
    for (Index j = k + 1; j < a.cols; ++j) {
      for (Index i = j; i < a.rows; ++i) a(i, j) -= a(i, k) * conjugate(a(j, k));
    }
  }
}

}  // namespace

template <Scalar T>
void potrf(Cpu& worker, Tile<T> a, Index origin, Index* info) {
  if (*info != 0) return;
  if (a.cols <= leaf) return unblocked(a, origin, info);
  const Index n1 = round_up(a.cols / 2, leaf);
  const Index n2 = a.cols - n1;
  potrf(worker, a.block(0, 0, n1, n1), origin, info);
  if (*info != 0) return;
  trsm(worker, Uplo::lower, Diag::non_unit, a.block(0, 0, n1, n1), adjoint(a.block(n1, 0, n2, n1)));
  herk(worker, Real<T>{-1}, a.block(n1, 0, n2, n1), Real<T>{1}, a.block(n1, n1, n2, n2));
  potrf(worker, a.block(n1, n1, n2, n2), origin + n1, info);
}

#define INSTANTIATE(T) template void potrf(Cpu&, Tile<T>, Index, Index*);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
