// Hermitian eigenproblems, standard and generalized. `uplo` names the triangles that hold A and B.
//
// The eigenvalues come in ascending order in the first entries of `w`, and their vectors in the first
// columns of `z`; the rest of both is not changed. A is not changed either, but `z` may be `a` itself, or its
// first columns. In each vector the largest entry is real and positive; of entries whose moduli agree to
// half the digits, the first counts as the largest.
#pragma once

#include <span>
#include <variant>

#include "tegula/matrix.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// The eigenvalues from number `begin` to before `end`, in ascending order and counted from 0.
struct IndexRange {
  Index begin = 0;
  Index end = 0;
};

/// The eigenvalues with lower < λ ≤ upper. Either end may be infinite. Their number decides the rest of the
/// work, so a call on tile matrices waits until it is known.
struct ValueRange {
  double lower = 0;
  double upper = 0;
};

/// How A is reduced to tridiagonal form: as by hetrd, as by hetrd_2stage, or by whichever is faster.
enum class Stages { automatic, one, two };

struct EigenOptions {
  std::variant<std::monostate, IndexRange, ValueRange> subset = {};  ///< by default, all
  Stages stages = Stages::automatic;
};

/// A x = λ B x, A B x = λ x and B A x = λ x, numbered as LAPACK's `itype`.
enum class Pencil { ax_bx = 1, abx = 2, bax = 3 };

/// The outcome may be not_finite, b_not_positive_definite or too_many_eigenvalues. These leave `w` and `z`
/// unchanged, unless it is an eigenvalue or a vector that overflows.
class [[nodiscard]] EigenStatus : public Status {
 public:
  EigenStatus() = default;
  EigenStatus(Status status, Index count) : Status(status), count_(count) {}

  /// How many eigenvalues were returned; 0 after a failure.
  Index count() const { return count_; }

 private:
  Index count_ = 0;
};

/// A = Z diag(w) Zᴴ, with orthonormal vectors.
template <Scalar T>
EigenStatus heevd(Uplo uplo, Input<T> a, std::span<Real<T>> w, MatrixView<T> z,
                  const EigenOptions& options = {});
template <Scalar T>
Pending<EigenStatus> heevd(Uplo uplo, const TileMatrix<T>& a, TileMatrix<Real<T>>& w, TileMatrix<T>& z,
                           const EigenOptions& options = {});

/// The eigenvalues alone.
template <Scalar T>
EigenStatus heevd(Uplo uplo, MatrixView<const T> a, std::span<Real<T>> w, const EigenOptions& options = {});
template <Scalar T>
EigenStatus heevd(Uplo uplo, MatrixView<T> a, std::span<Real<T>> w, const EigenOptions& options = {}) {
  return heevd(uplo, MatrixView<const T>(a), w, options);
}
template <Scalar T>
Pending<EigenStatus> heevd(Uplo uplo, const TileMatrix<T>& a, TileMatrix<Real<T>>& w,
                           const EigenOptions& options = {});

/// The generalized problem with a positive definite B, which is overwritten with its Cholesky factor.
/// Zᴴ B Z = I, or for Pencil::bax Zᴴ B⁻¹ Z = I. If info = n + i, B's leading minor of order i is not
/// positive definite.
template <Scalar T>
EigenStatus hegvd(Pencil pencil, Uplo uplo, Input<T> a, MatrixView<T> b, std::span<Real<T>> w,
                  MatrixView<T> z, const EigenOptions& options = {});
template <Scalar T>
Pending<EigenStatus> hegvd(Pencil pencil, Uplo uplo, const TileMatrix<T>& a, TileMatrix<T>& b,
                           TileMatrix<Real<T>>& w, TileMatrix<T>& z, const EigenOptions& options = {});

/// The eigenvalues alone.
template <Scalar T>
EigenStatus hegvd(Pencil pencil, Uplo uplo, Input<T> a, MatrixView<T> b, std::span<Real<T>> w,
                  const EigenOptions& options = {});
template <Scalar T>
Pending<EigenStatus> hegvd(Pencil pencil, Uplo uplo, const TileMatrix<T>& a, TileMatrix<T>& b,
                           TileMatrix<Real<T>>& w, const EigenOptions& options = {});

/// hegvd, given in `b` the factor that potrf or an earlier hegvd left there.
template <Scalar T>
EigenStatus hegvd_factored(Pencil pencil, Uplo uplo, Input<T> a, Input<T> b, std::span<Real<T>> w,
                           MatrixView<T> z, const EigenOptions& options = {});
template <Scalar T>
Pending<EigenStatus> hegvd_factored(Pencil pencil, Uplo uplo, const TileMatrix<T>& a, const TileMatrix<T>& b,
                                    TileMatrix<Real<T>>& w, TileMatrix<T>& z,
                                    const EigenOptions& options = {});

/// The eigenvalues alone.
template <Scalar T>
EigenStatus hegvd_factored(Pencil pencil, Uplo uplo, MatrixView<const T> a, Input<T> b, std::span<Real<T>> w,
                           const EigenOptions& options = {});
template <Scalar T>
EigenStatus hegvd_factored(Pencil pencil, Uplo uplo, MatrixView<T> a, Input<T> b, std::span<Real<T>> w,
                           const EigenOptions& options = {}) {
  return hegvd_factored(pencil, uplo, MatrixView<const T>(a), b, w, options);
}
template <Scalar T>
Pending<EigenStatus> hegvd_factored(Pencil pencil, Uplo uplo, const TileMatrix<T>& a, const TileMatrix<T>& b,
                                    TileMatrix<Real<T>>& w, const EigenOptions& options = {});

/// Overwrites A with the standard problem that has the pencil's eigenvalues, given B's factor from potrf:
/// L⁻¹ A L⁻ᴴ for Pencil::ax_bx and Lᴴ A L for the others, where L = Uᴴ for the upper triangle.
template <Scalar T>
void hegst(Pencil pencil, Uplo uplo, MatrixView<T> a, Input<T> b);
template <Scalar T>
void hegst(Pencil pencil, Uplo uplo, TileMatrix<T>& a, const TileMatrix<T>& b);

}  // namespace tegula
#pragma GCC visibility pop
