// The checks of one member's results, with the tolerances of the drivers' tests.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "testing/stacks/problem.hpp"
#include "testing/support/orthogonal.hpp"

namespace tegula::test {
namespace {

using enum Routine;

constexpr std::array result_arrays{&Results::a,      &Results::b, &Results::pivots, &Results::tau,
                                   &Results::values, &Results::z, &Results::vh};

void expect_small(double ratio, const char* what) { EXPECT_LT(ratio, threshold) << what; }

/// Whether results of the size of A's entries have lost digits to underflow.
bool underflows(Precision precision, const Member& member) {
  const double largest = norm_of(member.problem->a, Norm::max);
  return largest > 0 && member.exponent + std::ilogb(largest) < 8 - max_exponent(precision);
}

/// The numbers nearest to the exact ones that round to these subnormal values.
Dense unrounded(Precision precision, const Member& member, Dense values, const Dense& exact, Index first) {
  const double half_step = std::ldexp(epsilon(precision), 1 - max_exponent(precision) - member.exponent);
  for (Index i = 0; i < values.rows(); ++i) {
    const double value = values(i, 0).real();
    if (!std::isfinite(value)) continue;
    values(i, 0) = std::clamp(exact(first + i, 0).real(), value - half_step, value + half_step);
  }
  return values;
}

/// The factor of the leading minor of this order.
void expect_cholesky(Precision precision, Uplo uplo, const Dense& a, const Dense& factor, Index order) {
  expect_small(cholesky_ratio(precision, uplo, a.block(0, 0, order, order), factor.block(0, 0, order, order)),
               "the Cholesky factor");
  for (Index i = 0; i < order; ++i) {
    ASSERT_TRUE(factor(i, i).real() > 0 && factor(i, i).imag() == 0) << "on the diagonal, at " << i;
  }
}

void expect_lu(Precision precision, const Dense& a, const Results& results) {
  LuFactors factors{results.a, {}};
  Index first_zero = 0;
  for (Index i = 0; i < results.pivots.rows(); ++i) {
    factors.pivots.push_back(static_cast<Index>(results.pivots(i, 0).real()));
    if (first_zero == 0 && results.a(i, i) == 0.0) first_zero = i + 1;
  }
  expect_small(lu_ratio(precision, a, factors), "the factors of LU");
  EXPECT_EQ(results.status.info(), first_zero);
  // Complex pivots are chosen by |re| + |im|.
  EXPECT_LE(norm_of(only(Part::lower, results.a, Diag::unit), Norm::max),
            is_real(precision) ? 1 + 2 * epsilon(precision) : 1.4143)
      << "the largest multiplier";
}

void expect_triangular_solve(Precision precision, const Call& call, const Problem& problem, const Dense& x) {
  // A product from the right is the transpose of one from the left.
  const Op turn = call.side == Side::left ? Op::none : Op::transpose;
  expect_small(solve_ratio(precision, applied(turn, applied(call.op, problem.a)), applied(turn, x),
                           call.alpha * applied(turn, problem.b)),
               "the solution");
}

void expect_least_squares(Precision precision, const Call& call, const Member& member,
                          const Results& results) {
  const Problem& problem = *member.problem;
  const Dense a = applied(call.op, problem.a);
  const Dense& b = problem.b;
  const Dense x = results.b.block(0, 0, a.cols(), b.cols());
  const auto order = static_cast<double>(results.b.rows());
  const double scale = order * (norm_of(a) * norm_of(x) + norm_of(b));
  const Dense residual = b - a * x;
  if (a.rows() > a.cols()) {
    expect_small(
        difference_ratio(precision, adjoint(a) * residual, Dense(a.cols(), b.cols()), norm_of(a) * scale),
        "the residual is orthogonal to the columns");
  } else {
    expect_small(difference_ratio(precision, a * x, b, scale), "the residual");
    const Dense q = lapack_ungqr(lapack_geqrf(adjoint(a)), a.rows());
    expect_small(difference_ratio(precision, q * (adjoint(q) * x), x, order * norm_of(x)), "the least norm");
  }
  if (underflows(precision, member)) return;

  const Dense below = results.b.block(a.cols(), 0, results.b.rows() - a.cols(), b.cols());
  expect_small(difference_ratio(precision, adjoint(below) * below, adjoint(residual) * residual,
                                order * norm_of(b) * norm_of(adjoint(b))),
               "the rows below X");
  const Op turn = problem.a.cols() > problem.a.rows() ? Op::adjoint : Op::none;
  const Dense expected = lapack_geqrf(applied(turn, problem.a)).qr;
  expect_small(difference_ratio(precision, applied(turn, results.a), expected, order * norm_of(expected)),
               "the factors of QR");
}

void expect_singular_values(Precision precision, const Member& member, const Results& results) {
  const Dense& a = member.problem->a;
  Svd svd{results.values, results.z, results.vh};
  if (underflows(precision, member))
    svd.s = unrounded(precision, member, svd.s, lapack_singular_values(a), 0);
  expect_svd(precision, a, svd);
}

void expect_spectrum(Precision precision, const Call& call, const Member& member, const Results& results) {
  const Dense& a = member.problem->a;
  const Index count = results.values.rows();
  const Index first = wanted(call, a.rows()).begin;
  Solved solved{{results.values, results.z}, {results.status, count}, {}};
  // A full set of orthonormal vectors vouches for the values.
  if (results.z.cols() < a.rows() || underflows(precision, member)) {
    const Dense spectrum = lapack_eigenvalues(a);
    solved.values = unrounded(precision, member, solved.values, spectrum, first);
    expect_values(precision, solved.values, spectrum, first);
  }
  expect_eigenpairs(precision, a, solved, count);
}

void expect_pencil(Precision precision, const Call& call, const Problem& problem, const Results& results) {
  const Dense& a = problem.a;
  const Dense& b = problem.b;
  const Dense& z = results.z;
  const Dense standard = lapack_hegst(call.pencil, Uplo::lower, a, lapack_cholesky(Uplo::lower, b));
  expect_values(precision, results.values, lapack_eigenvalues(standard), wanted(call, a.rows()).begin);
  if (call.vectors == Vectors::none) return;
  expect_small(pencil_ratio(precision, call.pencil, a, b, {results.values, z}), "the residual");
  const Dense product = adjoint(z) * ((call.pencil == Pencil::bax ? lapack_inverse(b) : b) * z);
  expect_small(difference_ratio(precision, product, Dense::identity(z.cols()), static_cast<double>(a.rows())),
               "the normalization");
  expect_phases(precision, z);
}

/// What holds of a member with a fault, beside its status.
void expect_damage(Precision precision, const Call& call, const Problem& problem, const Results& results) {
  const Routine routine = call.routine;
  const Status status = results.status;
  const Index n = problem.a.cols();
  if (status.outcome() == Outcome::not_positive_definite) {
    expect_cholesky(precision, call.uplo, problem.a, results.a, std::clamp<Index>(status.info() - 1, 0, n));
  }
  if (routine == hegvd && (problem.fault == Fault::nan_in_a || problem.fault == Fault::infinity_in_a)) {
    expect_cholesky(precision, call.uplo, problem.b, results.b, n);
  }
  if (problem.fault == Fault::breakdown || problem.fault == Fault::overflow) {
    EXPECT_EQ(status.ok(), is_among(routine, {potrs, getrs, trsm})) << "the fault must be reported";
    if (routine == getrf || routine == gesv) expect_lu(precision, problem.a, results);
  } else if (status.ok() && problem.fault != Fault::infinity_in_a && call.alpha != 0.0) {
    EXPECT_TRUE(std::isnan(norm_of(results.a) + norm_of(results.b))) << "NaN has vanished";
  }
}

}  // namespace

bool same_bits(const Results& first, const Results& second) {
  return first.status.outcome() == second.status.outcome() && first.status.info() == second.status.info() &&
         std::ranges::all_of(result_arrays,
                             [&](auto array) { return same_bits(first.*array, second.*array); });
}

void expect_solved(Precision precision, const Call& call, const Member& member, const Results& results) {
  const Routine routine = call.routine;
  const Problem& problem = *member.problem;
  const Dense& a = problem.a;
  if (problem.fault != Fault::none) return expect_damage(precision, call, problem, results);
  // expect_lu() compares the status with U's diagonal.
  ASSERT_TRUE(results.status.ok() || routine == getrf) << results.status.message();

  if (routine == potrf || routine == posv) expect_cholesky(precision, call.uplo, a, results.a, a.rows());
  if (routine == getrf || routine == gesv) expect_lu(precision, a, results);
  if (is_among(routine, {potrs, posv, getrs, gesv})) {
    expect_small(solve_ratio(precision, applied(call.op, a), results.b, problem.b), "the solution");
  }
  if (routine == potri) expect_small(inverse_ratio(precision, a, mirrored(call.uplo, results.a)), "A⁻¹");
  if (routine == getri) expect_small(inverse_ratio(precision, a, results.a), "A⁻¹");
  if (routine == trsm) expect_triangular_solve(precision, call, problem, results.b);
  if (routine == geqrf) expect_qr(precision, a, {results.a, results.tau});
  if (routine == ungqr) {
    const Dense q = lapack_ungqr({problem.factors, problem.tau}, a.cols());
    expect_small(difference_ratio(precision, results.a, q, static_cast<double>(a.rows())), "Q");
  }
  if (routine == gels) expect_least_squares(precision, call, member, results);
  if (routine == gesvd) expect_singular_values(precision, member, results);
  if (routine == heevd) expect_spectrum(precision, call, member, results);
  if (routine == hegvd) {
    expect_cholesky(precision, call.uplo, problem.b, results.b, a.rows());
    expect_pencil(precision, call, problem, results);
  }
}

}  // namespace tegula::test
