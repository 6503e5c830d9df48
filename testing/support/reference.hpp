// LAPACK's results, and the scaled residuals of LAPACK's own test programs.
#pragma once

#include <vector>

#include "testing/support/dense.hpp"

namespace tegula::test {

/// A scaled residual passes below this.
inline constexpr double threshold = 30;

struct LuFactors {
  Dense lu;
  std::vector<Index> pivots;
};

LuFactors lapack_lu(Dense a);
/// The factor, with zeros in the other triangle.
Dense lapack_cholesky(Uplo uplo, Dense a);
Dense lapack_inverse(const Dense& a);

/// ‖result − expected‖ / (scale ε), and 0 where they are equal.
double difference_ratio(Precision precision, const Dense& result, const Dense& expected, double scale);

/// ‖L Lᴴ − A‖ / (n ‖A‖ ε), or the same with Uᴴ U.
double cholesky_ratio(Precision precision, Uplo uplo, const Dense& a, const Dense& factor);

/// ‖P L U − A‖ / (n ‖A‖ ε). It is infinite if a pivot is out of range.
double lu_ratio(Precision precision, const Dense& a, const LuFactors& factors);

/// The largest ‖b − A x‖ / (‖A‖ ‖x‖ ε) of the columns.
double solve_ratio(Precision precision, const Dense& a, const Dense& x, const Dense& b);

/// ‖I − A⁻¹ A‖ / (n ‖A‖ ‖A⁻¹‖ ε).
double inverse_ratio(Precision precision, const Dense& a, const Dense& inverse);

/// Whether i ≤ pivot(i) ≤ rows for every i, counted from 1.
bool pivots_in_range(const std::vector<Index>& pivots, Index rows);

}  // namespace tegula::test
