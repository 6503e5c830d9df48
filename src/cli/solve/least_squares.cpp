#include "src/cli/solve/least_squares.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <vector>

#include "src/cli/check/least_squares.hpp"
#include "src/cli/solve/steps.hpp"
#include "src/cli/support/flops.hpp"
#include "src/cli/support/host_blas.hpp"
#include "src/cli/support/scaling.hpp"
#include "src/cli/support/watch.hpp"
#include "tegula/tegula.hpp"

namespace tegula::cli {
namespace {

/// A power of two for each row or column.
using Shifts = std::vector<int>;

/// Those that bring each column's largest entry between 1 and 2, once the rows have had theirs.
template <Scalar T>
Shifts column_shifts(MatrixView<T> a, const Shifts& rows) {
  constexpr int none = std::numeric_limits<int>::max();
  Shifts shifts(a.cols(), none);
  for_each_entry(a.rows(), a.cols(), [&](Index i, Index j) {
    const double size = largest_part(a(i, j));
    if (size > 0) shifts[j] = std::min(shifts[j], -std::ilogb(size) - rows[i]);
  });
  std::replace(shifts.begin(), shifts.end(), none, 0);
  return shifts;
}

template <Scalar T>
void scale_entries(Matrix<T>& a, const Shifts& rows, const Shifts& cols) {
  parallel_for(a.cols(), a.rows(), [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      for (Index i = 0; i < a.rows(); ++i) a(i, j) = shifted(a(i, j), rows[i] + cols[j]);
    }
  });
}

Shifts negated(Shifts shifts) {
  for (int& shift : shifts) shift = -shift;
  return shifts;
}

/// The reciprocal condition of the factors' triangle, as that of an LU with L = I. It overwrites them.
template <Scalar T>
double triangle_rcond(Matrix<T>& factors) {
  const Progress progress("Estimating the condition");
  const Index k = std::min(factors.rows(), factors.cols());
  const MatrixView<T> square = factors.view().block(0, 0, k, k);
  if (factors.rows() < factors.cols()) {
    for (Index j = 0; j < k; ++j) {
      for (Index i = 0; i < j; ++i) square(i, j) = conjugate(square(j, i));
    }
  }
  for (Index j = 0; j + 1 < k; ++j) std::fill_n(&square(j + 1, j), k - j - 1, T());
  return gecon(Norm::one, square, norm_of<Norm::one>(source_of(square)));
}

/// B, with room for X.
template <Scalar T>
Matrix<T> padded(const Matrix<T>& b, Index unknowns) {
  Matrix<T> sides(std::max(b.rows(), unknowns), b.cols());
  for (Index j = 0; j < b.cols(); ++j) {
    std::fill_n(std::copy_n(&b(0, j), b.rows(), &sides(0, j)), sides.rows() - b.rows(), T());
  }
  return sides;
}

/// Sets X, the time and the condition estimate.
template <Scalar T>
Status factor_and_solve(const Matrix<T>& a, const Matrix<T>& b, Solution<T>& result) {
  const Index m = a.rows();
  const Index n = a.cols();
  Matrix<T> factors = copy_to_factor(a);
  Matrix<T> sides = padded(b, n);
  const Status status = watch<T>("QR", least_squares_flops(m, n, b.cols()), result.seconds,
                                 [&] { return gels(Op::none, factors.view(), sides.view()); });
  if (!status.ok()) return status;
  for (Index j = 0; j < b.cols(); ++j) std::copy_n(&sides(0, j), n, &result.x(0, j));
  result.rcond = triangle_rcond(factors);
  return status;
}

/// The same for any rank, which it sets too. The condition is that of the singular values that count.
template <Scalar T>
Status solve_by_svd(const Matrix<T>& a, const Matrix<T>& b, Solution<T>& result) {
  const Index m = a.rows();
  const Index n = a.cols();
  Matrix<T> sides = padded(b, n);
  std::vector<double> s(std::min(m, n));
  Index rank = 0;
  const Status status = watch<T>("SVD", 2 * qr_flops(m, n), result.seconds, [&]() -> Status {
    const RankStatus found = gelsd<T>(a.view(), sides.view(), s);
    rank = found.rank();
    return found;
  });
  if (!status.ok()) return status;
  for (Index j = 0; j < b.cols(); ++j) std::copy_n(&sides(0, j), n, &result.x(0, j));
  result.rank = rank;
  if (rank > 0) result.rcond = s[rank - 1] / s[0];
  return status;
}

/// The largest error over the columns, as check/least_squares.hpp defines it. B becomes the residual. The
/// errors of the SVD are relative to all of A, so there each column counts with that length.
template <Scalar T>
double largest_error(Matrix<T>& a, Matrix<T>& x, Matrix<T>& b, bool by_svd) {
  const std::vector<double> b_lengths = column_lengths(source_of(b.view()));
  subtract_product(a.view(), x.view(), b.view());
  double error = 0;
  if (a.rows() < a.cols() && !by_svd) {
    const std::vector<double> rows = row_lengths(source_of(a.view()));
    for (Index j = 0; j < x.cols(); ++j) {
      error = worse(error, consistency_error(&b(0, j), length_of(&x(0, j), x.rows()), rows));
    }
    return error;
  }
  Matrix<T> gradient(x.rows(), x.cols());
  std::fill_n(gradient.data(), x.rows() * x.cols(), T());
  subtract_product(a.view(), b.view(), gradient.view(), Op::adjoint);
  std::vector<double> columns = column_lengths(source_of(a.view()));
  if (by_svd) columns.assign(columns.size(), length_of(columns.data(), a.cols()));
  for (Index j = 0; j < x.cols(); ++j) {
    error = worse(error, optimality_error(&gradient(0, j), &x(0, j), b_lengths[j], columns));
  }
  return error;
}

}  // namespace

double rectangular_bytes(Index m, Index n, Index right_hand_sides, bool complex) {
  const auto rows = static_cast<double>(m);
  const auto cols = static_cast<double>(n);
  const double per_side = rows + cols + std::max(rows, cols);
  return (2 * rows * cols + per_side * static_cast<double>(right_hand_sides)) * (complex ? 16 : 8);
}

template <Scalar T>
Solution<T> solve_rectangular(Matrix<T> a, std::optional<Matrix<T>> b) {
  const bool tall = a.rows() > a.cols();
  const int common_shift = b ? 0 : shift_toward(0, exponents_of(a.view()));
  scale(a.view(), common_shift);
  if (!b) b = times_ones(a);  // Only now, when the sums cannot overflow.

  // The solution does not depend on the scale of a tall matrix's columns, or of a wide one's rows.
  Shifts rows = tall ? Shifts(a.rows()) : column_shifts(a.view().transposed(), Shifts(a.cols()));
  Shifts cols = tall ? column_shifts(a.view(), rows) : Shifts(a.cols());
  Shifts sides = column_shifts(b->view(), rows);
  scale_entries(a, rows, cols);
  scale_entries(*b, rows, sides);

  Solution<T> result;
  result.method = tall ? "QR (least squares)" : "LQ (least norm)";
  result.x = Matrix<T>(a.cols(), b->cols());
  Status status = factor_and_solve(a, *b, result);
  bool by_svd = false;
  if (status.outcome() == Outcome::rank_deficient) {
    result.method = tall ? "SVD (least squares, with the columns scaled)" : "SVD (least norm)";
    status = solve_by_svd(a, *b, result);
  }
  if (status.ok() && result.rank) {
    // Which X is the least, and which residual, does depend on those scales. So all of A gets one, unless
    // short columns or rows are then lost in the rounding of the long ones.
    Matrix<T> plain_a = copy_to_factor(a);
    Matrix<T> plain_b = copy_to_factor(*b);
    scale_entries(plain_a, negated(rows), negated(cols));
    scale_entries(plain_b, negated(rows), negated(sides));
    const Shifts no_rows(rows.size());
    const Shifts one_scale(cols.size(), normalize(plain_a.view()));
    const Shifts plain_sides = column_shifts(plain_b.view(), no_rows);
    scale_entries(plain_b, no_rows, plain_sides);
    Solution<T> least;
    least.method = "SVD (least squares of least norm)";
    least.x = Matrix<T>(a.cols(), b->cols());
    least.seconds = result.seconds;
    status = solve_by_svd(plain_a, plain_b, least);
    by_svd = status.ok() && least.rank >= result.rank;
    result.has_least_norm = !tall;
    if (by_svd) {
      result = std::move(least);
      std::tie(a, *b) = std::tuple(std::move(plain_a), std::move(plain_b));
      std::tie(rows, cols, sides) = std::tie(no_rows, one_scale, plain_sides);
    }
  }
  if (!status.ok()) {
    result.failure = with_info(status);
    return result;
  }

  // The verdict is on X as it will be written, after any overflow or underflow on the way back.
  const T* const first = result.x.data();
  const T* const last = first + a.cols() * b->cols();
  const auto tiny_entries = [&] {
    return std::count_if(first, last, [](T x) { return std::abs(x) < std::numeric_limits<double>::min(); });
  };
  const Index tiny_before = tiny_entries();
  scale_entries(result.x, cols, negated(sides));
  if (!require_finite(result)) return result;
  const bool underflows = tiny_entries() > tiny_before;
  scale_entries(result.x, negated(cols), sides);
  const Progress progress("Checking the solution");
  const double error = largest_error(a, result.x, *b, by_svd);
  scale_entries(result.x, cols, negated(sides));

  const double ratio = error / (static_cast<double>(std::max(a.rows(), a.cols())) * roundoff<T>);
  require_accurate(result, tall || by_svd ? "optimality" : "residual", ratio, underflows);
  if (!tall && !by_svd) {
    result.backward_error = error;
    result.scaled_residual = ratio;
    return result;
  }
  result.optimality = RelativeError{error, ratio};
  double largest = 0;
  for (Index j = 0; j < b->cols(); ++j) {
    const MatrixView<T> r = b->view().block(0, j, b->rows(), 1);
    const int shift = normalize(r);
    largest = worse(largest, std::ldexp(length_of(r.data(), r.rows()), -shift - sides[j] - common_shift));
  }
  result.residual_norm = largest;
  return result;
}

template Solution<double> solve_rectangular(Matrix<double>, std::optional<Matrix<double>>);
template Solution<std::complex<double>> solve_rectangular(Matrix<std::complex<double>>,
                                                          std::optional<Matrix<std::complex<double>>>);

}  // namespace tegula::cli
