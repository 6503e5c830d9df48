#include "testing/support/random.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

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

Dense Random::ill_conditioned(Index n, double condition) {
  Dense a(n, n);
  for (Index i = 0; i < n; ++i)
    a(i, i) = std::pow(condition, -static_cast<double>(i) / static_cast<double>(n - 1));
  return rotated(a);
}

Dense Random::triangular(Index n, Uplo uplo, Diag diag) {
  Dense a = 1 / std::sqrt(static_cast<double>(n + 1)) * matrix(n, n);
  for (Index i = 0; i < n; ++i) a(i, i) = number() + pick({-2.0, 2.0});
  return rounded(precision_, only(part_of(uplo), std::move(a), diag));
}

Dense Random::rotated(Dense a) {
  // Q is layers of rotations, each between the pairs of a random matching. Each layer about doubles the
  // entries of a column, so Q is dense at a cost of n² log n.
  struct Rotation {
    Index first;
    Index second;
    double cosine;
    Complex sine;
  };
  const Index n = a.rows();
  std::vector<Rotation> rotations;
  std::vector<Index> order(static_cast<std::size_t>(n));
  std::iota(order.begin(), order.end(), 0);
  for (Index reach = 1; reach < 4 * n; reach *= 2) {
    for (Index i = 1; i < n; ++i) std::iter_swap(order.begin() + i, order.begin() + below(i + 1));
    for (std::size_t i = 1; i < order.size(); i += 2) {
      const Complex tangent = 1.0 + 0.5 * number();
      const double cosine = 1 / std::sqrt(1 + std::norm(tangent));
      rotations.push_back({order[i - 1], order[i], cosine, cosine * tangent});
    }
  }
  for (int side = 0; side < 2; ++side) {
    for (const auto& [first, second, cosine, sine] : rotations) {
      for (Index i = 0; i < n; ++i) {
        const Complex x = a(i, first);
        const Complex y = a(i, second);
        a(i, first) = cosine * x + sine * y;
        a(i, second) = cosine * y - std::conj(sine) * x;
      }
    }
    if (side == 0) a = adjoint(a);
  }
  for (Index i = 0; i < n; ++i) a(i, i) = a(i, i).real();
  return rounded(precision_, mirrored(Uplo::lower, std::move(a)));
}

}  // namespace tegula::test
