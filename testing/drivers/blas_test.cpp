#include <gtest/gtest.h>

#include <cmath>
#include <optional>
#include <utility>

#include "testing/support/trial.hpp"

namespace tegula::test {
namespace {

TEGULA_NUMERICS_SUITE(Blas);

/// The scalars of a call. Where BLAS says that an operand is not used, the checks fill it with NaN.
struct Scalars {
  Complex alpha;
  Complex beta;
  double imaginary_diagonal = 0;  ///< stored in a Hermitian matrix, and to be ignored
};

using Check = void (*)(Trial&, Scalars);

Dense used_if(Complex factor, const Dense& a) {
  return factor == 0.0 ? Dense(a.rows(), a.cols(), {not_a_number, not_a_number}) : a;
}

Dense with_imaginary_diagonal(double value, Dense a) {
  for (Index i = 0; i < a.rows(); ++i) a(i, i).imag(value);
  return a;
}

/// An input of a product, given op(A).
PlacedMatrix input(Trial& trial, Complex alpha, Op op, const Dense& a) {
  return trial.operand(used_if(alpha, applied(op, a)));
}

Op hermitian_op(Trial& trial) {
  return is_real(trial.precision()) ? trial.op() : trial.cycle({Op::none, Op::adjoint});
}

/// The result must be alpha X Y + beta C.
void expect_update(const Trial& trial, const Dense& result, const Scalars& s, const Dense& x, const Dense& y,
                   const Dense& c) {
  const double scale = std::abs(s.alpha) * norm_of(x) * norm_of(y) + std::abs(s.beta) * norm_of(c);
  EXPECT_LT(difference_ratio(trial.precision(), result, s.alpha * (x * y) + s.beta * c, scale), threshold)
      << "alpha = " << s.alpha << ", beta = " << s.beta;
}

void expect_real_diagonal(const Dense& c) {
  for (Index i = 0; i < c.rows(); ++i) ASSERT_EQ(c(i, i).imag(), 0) << "on the diagonal, in row " << i;
}

void check_gemm(Trial& trial, Scalars s) {
  const Op op_a = trial.op();
  const Op op_b = trial.op();
  const Size size = trial.size();
  const Dense a = trial.matrix(size.m, size.n);
  const Dense b = trial.matrix(size.n, size.k);
  const Dense c = trial.matrix(size.m, size.k);
  const PlacedMatrix left = input(trial, s.alpha, op_a, a);
  const PlacedMatrix right = input(trial, s.alpha, op_b, b);
  PlacedMatrix result = trial.operand(used_if(s.beta, c));
  trial.call([&](auto& x, auto& y, auto& z) { gemm(op_a, op_b, Number{s.alpha}, x, y, Number{s.beta}, z); },
             left, right, result);
  expect_update(trial, result.read(), s, a, b, c);
}

void check_hemm(Trial& trial, Scalars s) {
  const Side side = trial.side();
  const Uplo uplo = trial.uplo();
  const Size size = trial.size();
  const bool left = side == Side::left;
  const Dense a = trial.hermitian(size.n);
  const Dense b = left ? trial.matrix(size.n, size.k) : trial.matrix(size.k, size.n);
  const Dense c = trial.matrix(b.rows(), b.cols());
  const PlacedMatrix triangle =
      trial.operand(used_if(s.alpha, with_imaginary_diagonal(s.imaginary_diagonal, a)), uplo);
  const PlacedMatrix general = trial.operand(used_if(s.alpha, b));
  PlacedMatrix result = trial.operand(used_if(s.beta, c));
  trial.call([&](auto& x, auto& y, auto& z) { hemm(side, uplo, Number{s.alpha}, x, y, Number{s.beta}, z); },
             triangle, general, result);
  expect_update(trial, result.read(), s, left ? a : b, left ? b : a, c);
}

void check_herk(Trial& trial, Scalars s) {
  const Uplo uplo = trial.uplo();
  const Op op = hermitian_op(trial);
  s.alpha.imag(0);
  s.beta.imag(0);
  const Dense a = trial.matrix(trial.size().m, trial.size().n);
  const Dense c = trial.hermitian(a.rows());
  const PlacedMatrix factor = input(trial, s.alpha, op, a);
  PlacedMatrix stored =
      trial.operand(used_if(s.beta, with_imaginary_diagonal(s.imaginary_diagonal, c)), uplo);
  trial.call([&](auto& x, auto& z) { herk(uplo, op, Number{s.alpha}, x, Number{s.beta}, z); }, factor,
             stored);
  const Dense result = mirrored(uplo, stored.read());
  expect_update(trial, result, s, a, adjoint(a), c);
  expect_real_diagonal(result);
}

void check_her2k(Trial& trial, Scalars s) {
  const Uplo uplo = trial.uplo();
  const Op op = hermitian_op(trial);
  s.beta.imag(0);
  const Dense a = trial.matrix(trial.size().m, trial.size().n);
  const Dense b = trial.matrix(a.rows(), a.cols());
  const Dense c = trial.hermitian(a.rows());
  const PlacedMatrix first = input(trial, s.alpha, op, a);
  const PlacedMatrix second = input(trial, s.alpha, op, b);
  PlacedMatrix stored =
      trial.operand(used_if(s.beta, with_imaginary_diagonal(s.imaginary_diagonal, c)), uplo);
  trial.call([&](auto& x, auto& y, auto& z) { her2k(uplo, op, Number{s.alpha}, x, y, Number{s.beta}, z); },
             first, second, stored);
  const Dense result = mirrored(uplo, stored.read());
  const Dense half = s.alpha * (a * adjoint(b));
  const double scale =
      2 * std::abs(s.alpha) * norm_of(a) * norm_of(b, Norm::infinity) + std::abs(s.beta) * norm_of(c);
  EXPECT_LT(difference_ratio(trial.precision(), result, half + adjoint(half) + s.beta * c, scale), threshold)
      << "alpha = " << s.alpha << ", beta = " << s.beta;
  expect_real_diagonal(result);
}

void check_triangular(Trial& trial, Complex alpha, bool solve) {
  const Side side = trial.side();
  const Uplo uplo = trial.uplo();
  const Op op = trial.op();
  const Diag diag = trial.diag();
  const Size size = trial.size();
  const bool left = side == Side::left;
  const Dense a = trial.triangular(size.n, uplo, diag);
  const Dense b = left ? trial.matrix(size.n, size.k) : trial.matrix(size.k, size.n);
  const PlacedMatrix triangle = trial.operand(used_if(alpha, a), uplo, diag);
  PlacedMatrix stored = trial.operand(used_if(alpha, b));
  const auto routine = [&](auto&... x) {
    return solve ? trsm(side, uplo, op, diag, Number{alpha}, x...)
                 : trmm(side, uplo, op, diag, Number{alpha}, x...);
  };
  trial.call(routine, triangle, stored);

  // A product from the right is the transpose of one from the left.
  const Op turn = left ? Op::none : Op::transpose;
  const Dense op_a = applied(turn, applied(op, a));
  const Dense before = applied(turn, b);
  const Dense after = applied(turn, stored.read());
  if (solve) {
    EXPECT_LT(solve_ratio(trial.precision(), op_a, after, alpha * before), threshold) << "alpha = " << alpha;
  } else {
    expect_update(trial, after, {alpha, 0}, op_a, before, before);
  }
}

void check_trsm(Trial& trial, Scalars s) { check_triangular(trial, s.alpha, true); }
void check_trmm(Trial& trial, Scalars s) { check_triangular(trial, s.alpha, false); }

/// A check with seeded scalars, apart from those that are given.
std::function<void(Trial&)> with(Check check, std::optional<Complex> alpha = {},
                                 std::optional<Complex> beta = {}, double imaginary_diagonal = 0) {
  return [=](Trial& trial) {
    const auto any = [&] { return trial.pick<Complex>({1, -1, trial.number(), trial.number()}); };
    check(trial, {alpha.value_or(any()), beta.value_or(any()), imaginary_diagonal});
  };
}

TEST_P(Blas, GemmAtEdgeSizes) { sweep(edge_sizes(), with(check_gemm)); }
TEST_P(Blas, HemmAtEdgeSizes) { sweep(edge_sizes(), with(check_hemm)); }
TEST_P(Blas, HerkAtEdgeSizes) { sweep(edge_sizes(), with(check_herk)); }
TEST_P(Blas, Her2kAtEdgeSizes) { sweep(edge_sizes(), with(check_her2k)); }
TEST_P(Blas, TrsmAtEdgeSizes) { sweep(edge_sizes(), with(check_trsm)); }
TEST_P(Blas, TrmmAtEdgeSizes) { sweep(edge_sizes(), with(check_trmm)); }

/// Several tiles in each direction, the last ones smaller, for each of `count` combinations of flags.
std::vector<Size> variants(Index count) { return repeated(count, {{9, 4, 7, 6}}); }

TEST_P(Blas, EveryVariantOfGemm) { sweep(variants(18), with(check_gemm)); }
TEST_P(Blas, EveryVariantOfHemm) { sweep(variants(12), with(check_hemm)); }
TEST_P(Blas, EveryVariantOfHerk) { sweep(variants(12), with(check_herk)); }
TEST_P(Blas, EveryVariantOfHer2k) { sweep(variants(12), with(check_her2k)); }
TEST_P(Blas, EveryVariantOfTrsm) { sweep(variants(48), with(check_trsm)); }
TEST_P(Blas, EveryVariantOfTrmm) { sweep(variants(48), with(check_trmm)); }

TEST_P(Blas, EveryVariantOfTrsmWithAWideTile) {
  sweep(repeated(24, {{150, 140, 150, 35}}), with(check_trsm));
  sweep(repeated(24, {{150, 140, 150, 1}}), with(check_trsm));
}

// On a GPU, up to four columns have a kernel of their own, with a thread block for each 64 rows.
TEST_P(Blas, EveryVariantOfTrsmWithAFewColumns) {
  sweep(repeated(24, {{193, {}, 193, 4}, {128, 128, 128, 2}}), with(check_trsm));
}

TEST_P(Blas, LargeGemm) { sweep(large_sizes(), with(check_gemm)); }
TEST_P(Blas, LargeHemm) { sweep(large_sizes(), with(check_hemm)); }
TEST_P(Blas, LargeHerk) { sweep(large_sizes(), with(check_herk)); }
TEST_P(Blas, LargeHer2k) { sweep(large_sizes(), with(check_her2k)); }
TEST_P(Blas, LargeTrsm) { sweep(large_sizes(), with(check_trsm)); }
TEST_P(Blas, LargeTrmm) { sweep(large_sizes(), with(check_trmm)); }

std::vector<Size> small_sizes() { return repeated(2, {{7, {}, 6, 5}, {7, 4, 6, 5}}); }

// On a GPU these take another way through cuBLAS, if the arrays are aligned. The sizes are odd all the same.
TEST_P(Blas, ProductsThatFillTheGpu) {
  TEGULA_REQUIRE_GPU();
  if (is_single(GetParam())) GTEST_SKIP() << "single precision has no such way";
  const Index n = is_real(GetParam()) ? 3101 : 1601;
  sweep(repeated(3, {{515, n, n, n}, {1025, n, n, n}}), [&](Trial& trial) {
    const Op op_a = trial.op();
    const Op op_b = op_a == Op::none ? Op::adjoint : (op_a == Op::adjoint ? Op::transpose : Op::none);
    const Scalars s{trial.number(), op_a == Op::transpose ? 0 : trial.number()};
    const Placement aligned{.memory = Memory::device, .device = gpus().front(), .padding = 1};
    const Dense a = trial.matrix(n, trial.size().n);
    const Dense b = trial.matrix(trial.size().n, n);
    const Dense c = trial.matrix(n, n);
    const PlacedMatrix left(trial.precision(), applied(op_a, a), aligned);
    const PlacedMatrix right(trial.precision(), applied(op_b, b), aligned);
    PlacedMatrix result(trial.precision(), used_if(s.beta, c), aligned);
    trial.call([&](auto& x, auto& y, auto& z) { gemm(op_a, op_b, Number{s.alpha}, x, y, Number{s.beta}, z); },
               left, right, result);
    expect_update(trial, result.read(), s, a, b, c);
  });
}

TEST_P(Blas, ZeroAlphaIgnoresNanInTheInputs) {
  for (const Check check : {check_gemm, check_hemm, check_herk, check_her2k, check_trsm, check_trmm}) {
    sweep(small_sizes(), with(check, 0));
  }
}

TEST_P(Blas, ZeroBetaIgnoresNanInTheOutput) {
  for (const Check check : {check_gemm, check_hemm, check_herk, check_her2k}) {
    sweep(small_sizes(), with(check, {}, 0));
    sweep(small_sizes(), with(check, 0, 0));
    sweep(small_sizes(), with(check, {}, -0.0));
  }
}

TEST_P(Blas, EmptyInnerDimensionOnlyScales) {
  for (const Check check : {check_gemm, check_herk, check_her2k}) {
    for (const double beta : {0.0, 1.0, -0.5}) sweep({{0, {}, 6, 5}, {0, 4, 6, 5}}, with(check, {}, beta));
  }
}

TEST_P(Blas, IgnoresTheImaginaryPartOfAHermitianDiagonal) {
  for (const Check check : {check_hemm, check_herk, check_her2k}) {
    for (const double junk : {3.5, not_a_number}) sweep(small_sizes(), with(check, {}, {}, junk));
  }
}

}  // namespace
}  // namespace tegula::test
