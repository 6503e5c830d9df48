// LAPACK's results, and the scaled residuals of LAPACK's own test programs.
#pragma once

#include <optional>
#include <vector>

#include "tegula/eigen.hpp"
#include "testing/support/dense.hpp"

namespace tegula::test {

/// A scaled residual passes below this.
inline constexpr double threshold = 30;

struct LuFactors {
  Dense lu;
  std::vector<Index> pivots;
};

/// A = Q T Qᴴ, as hetrd or hetrd_2stage leaves it. All but the reflectors are columns.
struct Reduction {
  Dense d;
  Dense e;
  Dense reflectors;
  Dense tau;
};

struct Eigenpairs {
  Dense values;  ///< a column
  Dense vectors;
};

LuFactors lapack_lu(Dense a);
/// The factor, with zeros in the other triangle.
Dense lapack_cholesky(Uplo uplo, Dense a);
Dense lapack_inverse(const Dense& a);
/// The reflectors come with zeros in the other triangle.
Reduction lapack_hetrd(Uplo uplo, const Dense& a);
Dense lapack_ungtr(Uplo uplo, const Reduction& reduction);
Dense lapack_eigenvalues(Dense a);
/// The standard problem, in both triangles.
Dense lapack_hegst(Pencil pencil, Uplo uplo, Dense a, Dense factor);

// Unlike the others, these work in single precision if `precision` is, so that their errors compare with
// ours.

/// By posv if there is a triangle, and else by gesv.
Dense lapack_solve(Precision precision, std::optional<Uplo> uplo, const Dense& a, const Dense& b);
Eigenpairs lapack_hegvd(Precision precision, Pencil pencil, Uplo uplo, const Dense& a, const Dense& b);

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

/// ‖Qᴴ Q − I‖ / (n ε), for Q with n rows.
double orthogonality_ratio(Precision precision, const Dense& q);

/// ‖A V − V Λ‖ / (n ‖A‖ ε).
double eigen_ratio(Precision precision, const Dense& a, const Eigenpairs& pairs);

/// ‖A V − B V Λ‖ / (n ‖A‖ ‖V‖ ε), or ‖A B V − V Λ‖ / (n ‖A‖ ‖B‖ ‖V‖ ε), or the same with B A.
double pencil_ratio(Precision precision, Pencil pencil, const Dense& a, const Dense& b,
                    const Eigenpairs& pairs);

/// Whether i ≤ pivot(i) ≤ rows for every i, counted from 1.
bool pivots_in_range(const std::vector<Index>& pivots, Index rows);

}  // namespace tegula::test
