#include "src/cli/solve/solver.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "src/cli/solve/steps.hpp"
#include "src/cli/support/host_blas.hpp"
#include "src/cli/support/numbers.hpp"
#include "src/cli/support/parallel.hpp"
#include "src/cli/support/progress.hpp"
#include "src/cli/support/scaling.hpp"
#include "src/cli/support/watch.hpp"
#include "tegula/tegula.hpp"

namespace tegula::cli {
namespace {

template <Scalar T>
MatrixView<T> column(Matrix<T>& a, Index j) {
  return a.view().block(0, j, a.rows(), 1);
}

template <Scalar T>
std::vector<double> column_sums(const Matrix<T>& a) {
  std::vector<double> sums(a.cols());
  parallel_for(a.cols(), a.rows(), [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      sums[j] =
          std::accumulate(&a(0, j), &a(0, j) + a.rows(), 0.0, [](double s, T x) { return s + std::abs(x); });
    }
  });
  return sums;
}

template <Scalar T>
bool is_hermitian_with_positive_diagonal(const Matrix<T>& a) {
  constexpr Index band = 64;  // Columns that are compared together, so that their rows stay in the cache.
  const Index n = a.rows();
  std::atomic<bool> holds = true;
  parallel_for(n, n, [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += band) {
      for (Index i = first; i < n && holds; ++i) {
        for (Index j = first; j < std::min({first + band, end, i + 1}); ++j) {
          if (a(i, j) != conjugate(a(j, i)) || (i == j && std::real(a(i, i)) <= 0)) holds = false;
        }
      }
    }
  });
  return holds;
}

/// Overwrites result.x, which holds B, and sets the method, the time and the condition estimate.
template <Scalar T>
Status factor_and_solve(const Matrix<T>& a, double a_norm, const Matrix<T>& b, bool mixed,
                        Solution<T>& result) {
  const auto n = static_cast<double>(a.rows());
  const double solve_flops = 2 * n * n * static_cast<double>(result.x.cols());
  Matrix<T> factors = copy_to_factor(a);
  const auto has_double_factors = [&] {
    return !result.refinement || result.refinement->method() == MixedMethod::double_precision;
  };
  result.method = "LU";
  if (is_hermitian_with_positive_diagonal(a)) {
    const Status status = watch<T>("Cholesky", n * n * n / 3 + solve_flops, result.seconds, [&]() -> Status {
      if (!mixed) return posv(Uplo::lower, factors.view(), result.x.view());
      return result.refinement.emplace(posv_mixed(Uplo::lower, factors.view(), b.view(), result.x.view()));
    });
    if (status.ok()) {
      const Progress progress("Estimating the condition");
      result.method = "Cholesky";
      if (has_double_factors()) result.rcond = pocon(Uplo::lower, factors.view(), a_norm);
      return status;
    }
    result.method = "LU (the matrix is not positive definite)";
    assign(factors, a);
  }
  std::vector<Index> pivots(a.rows());
  const Status status = watch<T>("LU", 2 * n * n * n / 3 + solve_flops, result.seconds, [&]() -> Status {
    if (!mixed) return gesv(factors.view(), pivots, result.x.view());
    return result.refinement.emplace(gesv_mixed(factors.view(), pivots, b.view(), result.x.view()));
  });
  if (status.ok() && has_double_factors()) {
    const Progress progress("Estimating the condition");
    result.rcond = gecon(Norm::one, factors.view(), a_norm);
  }
  return status;
}

/// Overwrites B with the residual.
template <Scalar T>
double backward_error(const Matrix<T>& a, double a_norm, const Matrix<T>& x, Matrix<T>& b) {
  subtract_product(a.view(), x.view(), b.view());
  const std::vector<double> residuals = column_sums(b);
  const std::vector<double> sizes = column_sums(x);
  double error = 0;
  for (Index j = 0; j < x.cols(); ++j) {
    if (residuals[j] != 0) error = worse(error, residuals[j] / a_norm / sizes[j]);
  }
  return error;
}

/// Scales A and each column of B, and returns the shifts that undo this in the columns of X.
template <Scalar T>
std::vector<int> scale_system(Matrix<T>& a, std::optional<Matrix<T>>& b) {
  const Exponents range = exponents_of(a.view());
  const int a_shift = shift_toward(0, range);
  scale(a.view(), a_shift);
  if (!b) {
    b = times_ones(a);  // Only now, when the sums cannot overflow.
    return {0};
  }
  std::vector<int> shifts;
  for (Index j = 0; j < b->cols(); ++j) {
    const int b_shift = shift_toward(range.largest + a_shift, exponents_of(column(*b, j)));
    scale(column(*b, j), b_shift);
    shifts.push_back(a_shift - b_shift);
  }
  return shifts;
}

}  // namespace

double solve_bytes(Index n, Index right_hand_sides, bool complex, bool mixed) {
  const auto order = static_cast<double>(n);
  return order * ((mixed ? 2.5 : 2) * order + 2 * static_cast<double>(right_hand_sides)) * (complex ? 16 : 8);
}

template <Scalar T>
Solution<T> solve(Matrix<T> a, std::optional<Matrix<T>> b, bool mixed) {
  const std::vector<int> shifts = scale_system(a, b);
  const std::vector<double> sums = column_sums(a);
  const double a_norm = *std::max_element(sums.begin(), sums.end());

  Solution<T> result;
  result.x = Matrix<T>(b->rows(), b->cols());
  assign(result.x, *b);
  const Status status = factor_and_solve(a, a_norm, *b, mixed, result);
  if (!status.ok()) {
    result.failure = with_info(status);
    return result;
  }

  // The verdict is on X as it will be written, after any overflow or underflow on the way back.
  const auto shift_x = [&](int sign) {
    for (Index j = 0; j < b->cols(); ++j) scale(column(result.x, j), sign * shifts[j]);
  };
  shift_x(1);
  const std::vector<double> sizes = column_sums(result.x);
  if (!require_finite(result)) return result;
  shift_x(-1);
  const Progress progress("Checking the solution");
  const double error = backward_error(a, a_norm, result.x, *b);
  const double ratio = error / (static_cast<double>(a.rows()) * roundoff<T>);
  shift_x(1);
  result.backward_error = error;
  result.scaled_residual = ratio;
  const bool underflows =
      *std::min_element(sizes.begin(), sizes.end()) < std::numeric_limits<double>::min() &&
      *std::min_element(shifts.begin(), shifts.end()) < 0;
  require_accurate(result, "residual", ratio, underflows);
  return result;
}

template Solution<double> solve(Matrix<double>, std::optional<Matrix<double>>, bool);
template Solution<std::complex<double>> solve(Matrix<std::complex<double>>,
                                              std::optional<Matrix<std::complex<double>>>, bool);

}  // namespace tegula::cli
