// Changes of precision, and solvers that factor in single precision and refine to double.
#pragma once

#include <span>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// LAPACK's d and z.
template <class T>
concept DoubleScalar = Scalar<T> && std::same_as < Real<T>,
double > ;

/// LAPACK's s and c.
template <class T>
concept SingleScalar = Scalar<T> && std::same_as < Real<T>,
float > ;

template <class T>
using Single = std::conditional_t<is_complex<T>, std::complex<float>, float>;
template <class T>
using Double = std::conditional_t<is_complex<T>, std::complex<double>, double>;

/// B = A, rounded to single precision: dlag2s and zlag2c. All of B is set. The outcome not_finite names the
/// first column in which an entry is too large, or is NaN or infinity already.
template <SingleScalar T>
Status lag2s(Input<Double<T>> a, MatrixView<T> b);
template <SingleScalar T>
Pending<Status> lag2s(const TileMatrix<Double<T>>& a, TileMatrix<T>& b);

/// B = A, in double precision: slag2d and clag2z.
template <DoubleScalar T>
void lag2d(Input<Single<T>> a, MatrixView<T> b);
template <DoubleScalar T>
void lag2d(const TileMatrix<Single<T>>& a, TileMatrix<T>& b);

enum class MixedMethod {
  refinement,        ///< plain iterative refinement was enough
  gmres,             ///< it was slow or stalled, and GMRES went on
  double_precision,  ///< neither converged, A may be singular, or B is too wide, so A was factored as it is
};

class [[nodiscard]] MixedStatus : public Status {
 public:
  MixedStatus() = default;
  MixedStatus(Status status, MixedMethod method, Index iterations)
      : Status(status), method_(method), iterations_(iterations) {}

  MixedMethod method() const { return method_; }
  /// The solves with the single-precision factors after the first, also those made in vain.
  Index iterations() const { return iterations_; }

 private:
  MixedMethod method_ = MixedMethod::refinement;
  Index iterations_ = 0;
};

// Both solve A X = B as dsgesv, zcgesv, dsposv and zcposv do. After refinement or GMRES, each row of the
// residual is below (4 + √n) ε ‖x‖∞ times that row's sum in |A|, and A is unchanged. After the method
// double_precision A holds the factors, as after gesv or posv. After a failure X is unchanged. They iterate,
// so they wait for the result in both tiers.

/// The pivots are those of the last factorization.
template <DoubleScalar T>
MixedStatus gesv_mixed(MatrixView<T> a, std::span<Index> pivots, Input<T> b, MatrixView<T> x);
template <DoubleScalar T>
MixedStatus gesv_mixed(TileMatrix<T>& a, TilePivots& pivots, const TileMatrix<T>& b, TileMatrix<T>& x);

/// Rounding may hide an eigenvalue just below 0, so success does not prove that A is positive definite.
template <DoubleScalar T>
MixedStatus posv_mixed(Uplo uplo, MatrixView<T> a, Input<T> b, MatrixView<T> x);
template <DoubleScalar T>
MixedStatus posv_mixed(Uplo uplo, TileMatrix<T>& a, const TileMatrix<T>& b, TileMatrix<T>& x);

}  // namespace tegula
#pragma GCC visibility pop
