#include "testing/support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include "testing/support/lapacke.hpp"

namespace tegula::test {
namespace {

char letter(Uplo uplo) { return uplo == Uplo::lower ? 'L' : 'U'; }

/// V Λ.
Dense scaled_vectors(const Eigenpairs& pairs) {
  Dense product = pairs.vectors;
  for (Index j = 0; j < product.cols(); ++j) {
    for (Index i = 0; i < product.rows(); ++i) product(i, j) *= pairs.values(j, 0).real();
  }
  return product;
}

}  // namespace

LuFactors lapack_lu(Dense a) {
  std::vector<lapack_int> pivots(static_cast<std::size_t>(std::min(a.rows(), a.cols())));
  const lapack_int info = LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, narrow(a.rows()), narrow(a.cols()),
                                              a.entries().data(), ld(a), pivots.data());
  require_success(std::min<lapack_int>(info, 0));
  return {std::move(a), {pivots.begin(), pivots.end()}};
}

Dense lapack_cholesky(Uplo uplo, Dense a) {
  require_success(
      LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, letter(uplo), narrow(a.rows()), a.entries().data(), ld(a)));
  return only(part_of(uplo), std::move(a));
}

Dense lapack_inverse(const Dense& a) {
  Dense factors = a;
  Dense inverse = Dense::identity(a.rows());
  std::vector<lapack_int> pivots(static_cast<std::size_t>(a.rows()));
  require_success(LAPACKE_zgesv_work(LAPACK_COL_MAJOR, narrow(a.rows()), narrow(a.rows()),
                                     factors.entries().data(), ld(a), pivots.data(), inverse.entries().data(),
                                     ld(a)));
  return inverse;
}

Reduction lapack_hetrd(Uplo uplo, const Dense& a) {
  const Index n = a.rows();
  if (n == 0) return {Dense(0, 1), Dense(0, 1), a, Dense(0, 1)};
  Dense reflectors = only(part_of(uplo), a);
  Dense tau(n - 1, 1);
  std::vector<double> d(static_cast<std::size_t>(n));
  std::vector<double> e(d.size());
  constexpr Index block = 32;
  std::vector entries = with_spare_column<Complex>(reflectors);
  std::vector work = with_spare_column<Complex>(Dense(n, block));
  require_success(LAPACKE_zhetrd_work(LAPACK_COL_MAJOR, letter(uplo), narrow(n), entries.data(), ld(a),
                                      d.data(), e.data(), tau.entries().data(), work.data(),
                                      narrow(n * block)));
  std::copy_n(entries.begin(), n * n, reflectors.entries().begin());
  return {column_of(d, n), column_of(e, tau.rows()), reflectors, tau};
}

Dense lapack_ungtr(Uplo uplo, const Reduction& reduction) {
  Dense q = reduction.reflectors;
  if (q.rows() == 0) return q;
  require_success(LAPACKE_zungtr(LAPACK_COL_MAJOR, letter(uplo), narrow(q.rows()), q.entries().data(), ld(q),
                                 reduction.tau.entries().data()));
  return q;
}

Dense lapack_eigenvalues(Dense a) {
  std::vector<double> values(static_cast<std::size_t>(a.rows()));
  require_success(
      LAPACKE_zheevd(LAPACK_COL_MAJOR, 'N', 'L', narrow(a.rows()), a.entries().data(), ld(a), values.data()));
  return column_of(values, a.rows());
}

Dense lapack_hegst(Pencil pencil, Uplo uplo, Dense a, Dense factor) {
  require_success(LAPACKE_zhegst(LAPACK_COL_MAJOR, static_cast<int>(pencil), letter(uplo), narrow(a.rows()),
                                 a.entries().data(), ld(a), factor.entries().data(), ld(a)));
  return mirrored(uplo, std::move(a));
}

Dense lapack_solve(Precision precision, std::optional<Uplo> uplo, const Dense& a, const Dense& b) {
  const auto solve_in = [&]<class R>(R, const auto& posv, const auto& gesv) {
    std::vector factors = with_spare_column<std::complex<R>>(a);
    std::vector x = with_spare_column<std::complex<R>>(b);
    std::vector<lapack_int> pivots(static_cast<std::size_t>(a.rows()));
    const lapack_int n = narrow(a.rows());
    const lapack_int k = narrow(b.cols());
    require_success(
        uplo ? posv(LAPACK_COL_MAJOR, letter(*uplo), n, k, factors.data(), ld(a), x.data(), ld(b))
             : gesv(LAPACK_COL_MAJOR, n, k, factors.data(), ld(a), pivots.data(), x.data(), ld(b)));
    Dense solution = b;
    std::copy_n(x.begin(), b.rows() * b.cols(), solution.entries().begin());
    return solution;
  };
  return is_single(precision) ? solve_in(0.0F, LAPACKE_cposv, LAPACKE_cgesv)
                              : solve_in(0.0, LAPACKE_zposv, LAPACKE_zgesv);
}

Eigenpairs lapack_hegvd(Precision precision, Pencil pencil, Uplo uplo, const Dense& a, const Dense& b) {
  const auto solve_in = [&]<class R>(R, const auto& hegvd) {
    std::vector vectors = with_spare_column<std::complex<R>>(a);
    std::vector<std::complex<R>> factor(b.entries().begin(), b.entries().end());
    std::vector<R> values(static_cast<std::size_t>(a.rows()));
    require_success(hegvd(LAPACK_COL_MAJOR, static_cast<int>(pencil), 'V', letter(uplo), narrow(a.rows()),
                          vectors.data(), ld(a), factor.data(), ld(a), values.data()));
    Eigenpairs pairs{column_of(values, a.rows()), a};
    std::copy_n(vectors.begin(), a.rows() * a.cols(), pairs.vectors.entries().begin());
    return pairs;
  };
  return is_single(precision) ? solve_in(0.0F, LAPACKE_chegvd) : solve_in(0.0, LAPACKE_zhegvd);
}

double difference_ratio(Precision precision, const Dense& result, const Dense& expected, double scale) {
  const double error = norm_of(result - expected);
  if (error == 0) return 0;
  return std::isfinite(scale) ? error / scale / epsilon(precision) : infinity;
}

double cholesky_ratio(Precision precision, Uplo uplo, const Dense& a, const Dense& factor) {
  const Dense product = uplo == Uplo::lower ? factor * adjoint(factor) : adjoint(factor) * factor;
  return difference_ratio(precision, product, a, static_cast<double>(a.rows()) * norm_of(a));
}

double lu_ratio(Precision precision, const Dense& a, const LuFactors& factors) {
  const Index k = std::min(a.rows(), a.cols());
  if (std::ssize(factors.pivots) != k || !pivots_in_range(factors.pivots, a.rows())) return infinity;
  Dense product = only(Part::lower, factors.lu.block(0, 0, a.rows(), k), Diag::unit) *
                  only(Part::upper, factors.lu.block(0, 0, k, a.cols()));
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = k - 1; i >= 0; --i) {
      std::swap(product(i, j), product(factors.pivots[static_cast<std::size_t>(i)] - 1, j));
    }
  }
  return difference_ratio(precision, product, a, static_cast<double>(a.cols()) * norm_of(a));
}

double solve_ratio(Precision precision, const Dense& a, const Dense& x, const Dense& b) {
  const Dense product = a * x;
  const double a_norm = norm_of(a);
  double worst = 0;
  for (Index j = 0; j < b.cols(); ++j) {
    const auto column = [j](const Dense& matrix) { return matrix.block(0, j, matrix.rows(), 1); };
    const double ratio = difference_ratio(precision, column(product), column(b), a_norm * norm_of(column(x)));
    if (std::isnan(ratio)) return ratio;
    worst = std::max(worst, ratio);
  }
  return worst;
}

double inverse_ratio(Precision precision, const Dense& a, const Dense& inverse) {
  return difference_ratio(precision, inverse * a, Dense::identity(a.rows()),
                          static_cast<double>(a.rows()) * norm_of(a) * norm_of(inverse));
}

double orthogonality_ratio(Precision precision, const Dense& q) {
  return difference_ratio(precision, adjoint(q) * q, Dense::identity(q.cols()),
                          static_cast<double>(q.rows()));
}

double eigen_ratio(Precision precision, const Dense& a, const Eigenpairs& pairs) {
  return difference_ratio(precision, a * pairs.vectors, scaled_vectors(pairs),
                          static_cast<double>(a.rows()) * norm_of(a));
}

double pencil_ratio(Precision precision, Pencil pencil, const Dense& a, const Dense& b,
                    const Eigenpairs& pairs) {
  const Dense& v = pairs.vectors;
  const double scale = static_cast<double>(a.rows()) * norm_of(a) * norm_of(v);
  if (pencil == Pencil::ax_bx) return difference_ratio(precision, a * v, b * scaled_vectors(pairs), scale);
  return difference_ratio(precision, pencil == Pencil::abx ? a * (b * v) : b * (a * v), scaled_vectors(pairs),
                          scale * norm_of(b));
}

bool pivots_in_range(const std::vector<Index>& pivots, Index rows) {
  Index row = 0;
  return std::all_of(pivots.begin(), pivots.end(),
                     [&](Index pivot) { return ++row <= pivot && pivot <= rows; });
}

}  // namespace tegula::test
