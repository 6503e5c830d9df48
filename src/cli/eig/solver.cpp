#include "src/cli/eig/solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "src/cli/check/eigenpairs.hpp"
#include "src/cli/support/progress.hpp"
#include "src/cli/support/scaling.hpp"
#include "src/cli/support/watch.hpp"
#include "tegula/tegula.hpp"

namespace tegula::cli {
namespace {

/// The columns that the vectors may need.
Index most_vectors(Index n, const EigenJob& job) {
  if (!job.vectors) return 0;
  const auto* range = std::get_if<IndexRange>(&job.options.subset);
  return range != nullptr ? range->end - range->begin : n;
}

/// B and the factor that the library made of it.
template <Scalar T>
struct Overlap {
  Matrix<T> matrix;
  Matrix<T> factor;

  Vectors<T> solve(Vectors<T> x) const {
    Matrix<T> sides(factor.rows(), std::ssize(x));
    for (Index k = 0; k < sides.cols(); ++k) std::copy(x[k].begin(), x[k].end(), &sides(0, k));
    potrs(Uplo::lower, factor.view(), sides.view());
    for (Index k = 0; k < sides.cols(); ++k) std::copy_n(&sides(0, k), sides.rows(), x[k].begin());
    return x;
  }
};

template <Scalar T>
EigenStatus call_library(const Matrix<T>& a, Overlap<T>* b, const EigenJob& job, Eigenpairs<T>& result) {
  const std::span<double> w = result.values;
  const MatrixView<T> z = result.vectors.view();
  if (b == nullptr) {
    return job.vectors ? heevd<T>(Uplo::lower, a.view(), w, z, job.options)
                       : heevd<T>(Uplo::lower, a.view(), w, job.options);
  }
  return job.vectors ? hegvd<T>(job.pencil, Uplo::lower, a.view(), b->factor.view(), w, z, job.options)
                     : hegvd<T>(job.pencil, Uplo::lower, a.view(), b->factor.view(), w, job.options);
}

template <Scalar T>
Eigenproblem<T> problem_of(Matrix<T>& a, Overlap<T>* b, Pencil pencil) {
  const auto a_times = [&a](const Vectors<T>& x) { return multiply(source_of(a.view()), x); };
  if (b == nullptr) return {a_times, a_times};
  const auto b_times = [b](const Vectors<T>& x) { return multiply(source_of(b->matrix.view()), x); };
  if (pencil == Pencil::ax_bx) return {a_times, a_times, b_times, b_times};
  const auto ab_times = [=](const Vectors<T>& x) { return a_times(b_times(x)); };
  const auto ba_times = [=](const Vectors<T>& x) { return b_times(a_times(x)); };
  if (pencil == Pencil::abx) return {ab_times, ba_times, Eigenproblem<T>::identity, b_times};
  return {ba_times, ab_times, Eigenproblem<T>::identity, [b](const Vectors<T>& x) { return b->solve(x); }};
}

/// Sets the residual and the orthogonality. B was scaled by 2^b_shift and has the norm `b_norm`; A, V and the
/// eigenvalues are scaled to match, so that no product overflows.
template <Scalar T>
void check(Matrix<T>& a, Overlap<T>* b, int b_shift, double b_norm, Pencil pencil, Eigenpairs<T>& result) {
  const Progress progress("Checking the vectors");
  const Index n = a.rows();
  const MatrixView<T> v = result.vectors.view().block(0, 0, n, std::ssize(result.values));
  const int w_shift = normalize(a.view()) + (pencil == Pencil::ax_bx ? -b_shift : b_shift);
  const int v_shift = (pencil == Pencil::bax ? b_shift : -b_shift) / 2;
  std::vector<double> w = result.values;
  scale<double>({w.data(), v.cols(), 1}, w_shift);
  scale(v, v_shift);
  const Misfit misfit = misfit_of<T>(problem_of(a, b, pencil), w, source_of(v), affordable_check(n));

  // A subnormal eigenvalue is no more exact than the smallest normal number.
  const double least = std::ldexp(std::numeric_limits<double>::min(), w_shift);
  const double a_norm = norm_of<Norm::one>(source_of(a.view()));
  double size = a_norm + least;
  if (b != nullptr) {
    const double largest = std::max({std::abs(w.front()), std::abs(w.back()), least});
    size = pencil == Pencil::ax_bx ? a_norm + largest * b_norm : a_norm * b_norm + least;
    size *= norm_of<Norm::one>(source_of(v));
  }
  scale(v, -v_shift);

  const auto relative = [&](double error) {
    return RelativeError{error, test_ratio<T>(error * result.b_rcond.value_or(1), static_cast<double>(n))};
  };
  const RelativeError residual = relative(misfit.residual == 0 ? 0 : misfit.residual / size);
  const RelativeError orthogonality = relative(misfit.orthogonality);
  result.residual = residual;
  result.orthogonality = orthogonality;
  if (!(worse(residual.scaled, orthogonality.scaled) < ratio_limit)) {
    result.failure = fmt::format(
        "the eigenvectors are not accurate: their scaled residual {:.3g} and orthogonality {:.3g} are not "
        "both below {}",
        residual.scaled, orthogonality.scaled, ratio_limit);
  }
}

}  // namespace

double eigen_bytes(Index n, bool complex, bool generalized, const EigenJob& job, bool on_gpu) {
  const int workspace = job.vectors ? 3 : 1;
  const int squares = (generalized ? 3 : 1) + (on_gpu ? 0 : workspace);
  const auto order = static_cast<double>(n);
  return order * (squares * order + static_cast<double>(most_vectors(n, job))) * (complex ? 16 : 8);
}

template <Scalar T>
Eigenpairs<T> find_eigenpairs(Matrix<T> a, std::optional<Matrix<T>> b, const EigenJob& job) {
  const Index n = a.rows();
  Eigenpairs<T> result;
  result.values.resize(n);
  result.vectors = Matrix<T>(n, most_vectors(n, job));
  Overlap<T> overlap;
  if (b) {
    overlap = {std::move(*b), Matrix<T>(n, n)};
    std::copy_n(overlap.matrix.data(), n * n, overlap.factor.data());
  }
  Overlap<T>* const any_b = b ? &overlap : nullptr;

  const EigenStatus status =
      watch<T>("Solving", {}, result.seconds, [&] { return call_library(a, any_b, job, result); });
  result.status = status;
  result.values.resize(status.count());
  if (!status.ok()) {
    result.failure = with_info(status);
    return result;
  }

  const int b_shift = normalize(overlap.matrix.view());
  const double b_norm = norm_of<Norm::one>(source_of(overlap.matrix.view()));
  if (b) {
    const Progress progress("Estimating the condition of B");
    scale(overlap.factor.view(), b_shift / 2);
    result.b_rcond = pocon(Uplo::lower, overlap.factor.view(), b_norm);
  }
  if (job.vectors && status.count() > 0) check(a, any_b, b_shift, b_norm, job.pencil, result);
  return result;
}

template Eigenpairs<double> find_eigenpairs(Matrix<double>, std::optional<Matrix<double>>, const EigenJob&);
template Eigenpairs<std::complex<double>> find_eigenpairs(Matrix<std::complex<double>>,
                                                          std::optional<Matrix<std::complex<double>>>,
                                                          const EigenJob&);

}  // namespace tegula::cli
