// Inputs and references for QR, least squares and the singular value decomposition.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "testing/support/trial.hpp"

namespace tegula::test {

/// As geqrf leaves them.
struct QrFactors {
  Dense qr;
  Dense tau;
};

QrFactors lapack_geqrf(Dense a);
/// The first columns of Q.
Dense lapack_ungqr(const QrFactors& factors, Index cols);
Dense lapack_singular_values(const Dense& a);

/// A with each entry multiplied by factor(i, j).
Dense weighted(Dense a, const std::function<double(Index, Index)>& factor);
/// A times 2 to this power, which need not be a number itself.
Dense shifted(Dense a, int exponent);

/// With these singular values, as far as the precision keeps them.
Dense with_singular_values(Random& random, Index rows, Index cols, const std::function<double(Index)>& value);

struct Kind {
  std::string name;
  Dense a;
};

/// Zero, rank-deficient, graded and badly scaled matrices of the trial's size, with entries of at most
/// about 1.
std::vector<Kind> hard_matrices(Trial& trial);

/// Q is unitary, R's diagonal is real, and Q R gives back each column of A to its own precision.
void expect_qr(Precision precision, const Dense& a, const QrFactors& factors);

struct Svd {
  Dense s;
  Dense u;
  Dense vh;
};

/// The values descend and are LAPACK's, and the vectors are orthonormal and belong to them.
void expect_svd(Precision precision, const Dense& a, const Svd& svd);

}  // namespace tegula::test
