#include "testing/support/random.hpp"

#include <cmath>
#include <utility>

namespace tegula::test {

double Random::real() {
  const double value = static_cast<double>(engine_() >> 11U) * 0x1p-52 - 1;
  return is_single(precision_) ? static_cast<float>(value) : value;
}

Complex Random::number() { return Complex{real(), is_real(precision_) ? 0 : real()}; }

Dense Random::matrix(Index rows, Index cols) {
  Dense a(rows, cols);
  for (Complex& x : a.entries()) x = number();
  return a;
}

Dense Random::hermitian(Index n) {
  Dense a = mirrored(Uplo::lower, matrix(n, n));
  for (Index i = 0; i < n; ++i) a(i, i) = a(i, i).real();
  return a;
}

Dense Random::positive_definite(Index n) {
  // By the semicircle law the eigenvalues of hermitian(n) end near ±1.7 √n.
  Dense a = hermitian(n);
  for (Index i = 0; i < n; ++i) a(i, i) += 2 * std::sqrt(static_cast<double>(n)) + 2;
  return rounded(precision_, std::move(a));
}

Dense Random::triangular(Index n, Uplo uplo, Diag diag) {
  Dense a = 1 / std::sqrt(static_cast<double>(n + 1)) * matrix(n, n);
  for (Index i = 0; i < n; ++i) a(i, i) = number() + pick({-2.0, 2.0});
  return rounded(precision_, only(part_of(uplo), std::move(a), diag));
}

}  // namespace tegula::test
