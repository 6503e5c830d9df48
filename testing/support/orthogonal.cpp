#include "testing/support/orthogonal.hpp"

#include <algorithm>
#include <cmath>

#include "testing/support/lapacke.hpp"

namespace tegula::test {
namespace {

/// `diagonal` in the corner of a matrix of zeros.
Dense embedded(const Dense& diagonal, Index rows, Index cols) {
  Dense all(rows, cols);
  for (Index i = 0; i < std::min({rows, cols, diagonal.rows()}); ++i) all(i, i) = diagonal(i, 0);
  return all;
}

/// From 1 at the first index down to 2^-span at the last.
double falling(Index i, Index count, int span) {
  return std::ldexp(1.0, -static_cast<int>(i * span / std::max<Index>(count - 1, 1)));
}

}  // namespace

QrFactors lapack_geqrf(Dense a) {
  Dense tau(std::min(a.rows(), a.cols()), 1);
  if (tau.rows() > 0) {
    require_success(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, narrow(a.rows()), narrow(a.cols()), a.entries().data(),
                                   ld(a), tau.entries().data()));
  }
  return {std::move(a), std::move(tau)};
}

Dense lapack_ungqr(const QrFactors& factors, Index cols) {
  const Index count = std::min(cols, factors.tau.rows());
  Dense q(factors.qr.rows(), cols);
  if (cols == 0) return q;
  std::copy_n(factors.qr.entries().begin(), q.rows() * count, q.entries().begin());
  require_success(LAPACKE_zungqr(LAPACK_COL_MAJOR, narrow(q.rows()), narrow(cols), narrow(count),
                                 q.entries().data(), ld(q), factors.tau.entries().data()));
  return q;
}

Dense lapack_singular_values(const Dense& a) {
  std::vector<double> values(static_cast<std::size_t>(std::min(a.rows(), a.cols())));
  if (values.empty()) return {0, 1};
  std::vector<Complex> entries = with_spare_column<Complex>(a);
  require_success(LAPACKE_zgesdd(LAPACK_COL_MAJOR, 'N', narrow(a.rows()), narrow(a.cols()), entries.data(),
                                 ld(a), values.data(), nullptr, 1, nullptr, 1));
  return column_of(values, std::ssize(values));
}

Dense weighted(Dense a, const std::function<double(Index, Index)>& factor) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) a(i, j) *= factor(i, j);
  }
  return a;
}

Dense shifted(Dense a, int exponent) {
  for (Complex& x : a.entries()) x = {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)};
  return a;
}

Dense with_singular_values(Random& random, Index rows, Index cols,
                           const std::function<double(Index)>& value) {
  const Index count = std::min(rows, cols);
  const Dense u = lapack_ungqr(lapack_geqrf(random.matrix(rows, count)), count);
  const Dense v = lapack_ungqr(lapack_geqrf(random.matrix(cols, count)), count);
  return rounded(random.precision(), weighted(u, [&](Index, Index j) { return value(j); }) * adjoint(v));
}

std::vector<Kind> hard_matrices(Trial& trial) {
  const Precision precision = trial.precision();
  const Index m = trial.size().m;
  const Index n = trial.size().n;
  const Index count = std::min(m, n);
  const double unit = epsilon(precision);
  const int digits = -std::ilogb(unit);
  const int range = max_exponent(precision) - digits;
  const auto spectrum = [&](const std::function<double(Index)>& value) {
    return with_singular_values(trial, m, n, value);
  };
  const auto random = [&](const std::function<double(Index, Index)>& factor) {
    return rounded(precision, weighted(trial.matrix(m, n), factor));
  };
  const auto exact = [&](const std::function<double(Index, Index)>& entry) {
    return weighted(Dense(m, n, 1), entry);
  };
  const auto on = [](bool condition) { return condition ? 1.0 : 0.0; };
  return {
      {"zero", Dense(m, n)},
      {"ones", Dense(m, n, 1)},
      {"identity", exact([&](Index i, Index j) { return on(i == j); })},
      {"shift", exact([&](Index i, Index j) { return on(i + 1 == j); })},
      {"one entry", exact([&](Index i, Index j) { return on(i == m / 2 && j == n / 3); })},
      {"glued",
       exact([&](Index i, Index j) { return i + 1 == j ? (j % 7 == 0 ? 4 * unit : 1) : on(i == j); })},
      {"tiny diagonal", exact([&](Index i, Index j) { return i == j ? 0x1p-5 : on(i + 1 == j); })},
      {"zero rows and columns", random([&](Index i, Index j) { return on(i % 3 != 0 && j % 4 != 1); })},
      {"triangle", random([&](Index i, Index j) { return on(i <= j); })},
      {"graded rows", random([&](Index i, Index) { return falling(i, m, range); })},
      {"graded columns", random([&](Index, Index j) { return falling(n - 1 - j, n, range); })},
      {"graded bidiagonal", random([&](Index i, Index j) {
         return on(i == j || i + 1 == j) * falling(trial.below(9), 9, 2 * digits);
       })},
      {"half rank", spectrum([&](Index i) { return on(2 * i < count); })},
      {"geometric", spectrum([&](Index i) { return falling(i, count, 2 * digits); })},
      {"cluster at 1", spectrum([&](Index i) { return 1 - 8 * unit * static_cast<double>(i); })},
      {"cluster at 0", spectrum([&](Index i) { return i == 0 ? 1 : 8 * unit * static_cast<double>(i); })},
  };
}

void expect_qr(Precision precision, const Dense& a, const QrFactors& factors) {
  const Index count = factors.tau.rows();
  const Dense q = lapack_ungqr(factors, count);
  const Dense r = only(Part::upper, factors.qr.block(0, 0, count, a.cols()));
  EXPECT_LT(orthogonality_ratio(precision, q), threshold);
  for (Index i = 0; i < count; ++i) ASSERT_EQ(r(i, i).imag(), 0) << "on the diagonal, at " << i;
  const Dense product = q * r;
  for (Index j = 0; j < a.cols(); ++j) {
    const Dense column = a.block(0, j, a.rows(), 1);
    ASSERT_LT(difference_ratio(precision, product.block(0, j, a.rows(), 1), column,
                               static_cast<double>(a.rows()) * norm_of(column)),
              threshold)
        << "in column " << j;
  }
}

void expect_svd(Precision precision, const Dense& a, const Svd& svd) {
  const Index count = std::min(a.rows(), a.cols());
  const double scale = static_cast<double>(std::max(a.rows(), a.cols())) * norm_of(a);
  for (Index i = 0; i < count; ++i) {
    ASSERT_GE(svd.s(i, 0).real(), i + 1 < count ? svd.s(i + 1, 0).real() : 0) << "at " << i;
  }
  const Dense expected = lapack_singular_values(a);
  EXPECT_LT(difference_ratio(precision, svd.s, expected, static_cast<double>(count) * norm_of(expected)),
            threshold);

  const Dense v = adjoint(svd.vh);
  EXPECT_LT(orthogonality_ratio(precision, svd.u), threshold) << "of U";
  EXPECT_LT(orthogonality_ratio(precision, v), threshold) << "of V";
  const Index pairs = std::min({count, svd.u.cols(), v.cols()});
  const Dense left = svd.u.block(0, 0, a.rows(), pairs);
  const Dense right = v.block(0, 0, a.cols(), pairs);
  const Dense s = embedded(svd.s, pairs, pairs);
  EXPECT_LT(difference_ratio(precision, a * right, left * s, scale), threshold) << "A V = U S";
  EXPECT_LT(difference_ratio(precision, adjoint(left) * a, s * adjoint(right), scale), threshold)
      << "Uᴴ A = S Vᴴ";

  // Vectors without a partner still make A's image orthogonal.
  for (const Dense& image : {adjoint(a) * svd.u, a * v}) {
    const Dense values = embedded(svd.s, count, image.cols());
    if (image.cols() == pairs) continue;
    EXPECT_LT(
        difference_ratio(precision, adjoint(image) * image, adjoint(values) * values, scale * norm_of(a)),
        threshold);
  }
}

}  // namespace tegula::test
