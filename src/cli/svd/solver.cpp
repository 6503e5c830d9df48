#include "src/cli/svd/solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "src/cli/check/singular_triplets.hpp"
#include "src/cli/support/footprint.hpp"
#include "src/cli/support/scaling.hpp"
#include "src/cli/support/watch.hpp"
#include "tegula/svd.hpp"

namespace tegula::cli {
namespace {

/// Sets the errors. It scales A, so that no product overflows.
template <Scalar T>
void check(Matrix<T>& a, Matrix<T>& vh, Decomposition<T>& result) {
  const Progress progress("Checking the vectors");
  const Index longer = std::max(a.rows(), a.cols());
  const int shift = normalize(a.view());
  std::vector<double> s = result.values;
  scale<double>({s.data(), std::ssize(s), 1}, shift);
  const SvdMisfit misfit = misfit_of<T>(source_of(a.view()), source_of(result.u.view()), s,
                                        source_of(vh.view()), affordable_check(longer));

  // A subnormal singular value is no more exact than the smallest normal number.
  const double size =
      norm_of<Norm::one>(source_of(a.view())) + std::ldexp(std::numeric_limits<double>::min(), shift);
  double worst = 0;
  const auto relative = [&](double error, Index order) {
    const double scaled = test_ratio<T>(error, static_cast<double>(order));
    worst = worse(worst, scaled);
    return RelativeError{error, scaled};
  };
  result.residual = relative(misfit.residual / size, longer);
  result.u_orthogonality = relative(misfit.left, a.rows());
  result.v_orthogonality = relative(misfit.right, a.cols());
  if (!(worst < ratio_limit)) {
    result.failure =
        fmt::format("the singular vectors are not accurate: their scaled error {:.3g} is not below {}", worst,
                    ratio_limit);
  }
}

}  // namespace

double svd_bytes(Index m, Index n, bool complex, bool vectors, bool on_gpu) {
  const Footprint own = vectors ? Footprint{.m_by_n = 2, .k_by_k = 1} : Footprint{.m_by_n = 1};
  return (own.entries(m, n) + (on_gpu ? 0 : svd_workspace(vectors).entries(m, n))) * (complex ? 16 : 8);
}

template <Scalar T>
Decomposition<T> decompose(Matrix<T> a, bool vectors) {
  const Index k = std::min(a.rows(), a.cols());
  Decomposition<T> result;
  result.values.resize(k);
  result.u = Matrix<T>(a.rows(), vectors ? k : 0);
  Matrix<T> vh(vectors ? k : 0, a.cols());
  const Status status = watch<T>("Decomposing", {}, result.seconds, [&] {
    return gesvd<T>(a.view(), result.values, result.u.view(), vh.view());
  });
  if (!status.ok()) {
    result.values.clear();
    result.failure = status.outcome() == Outcome::not_finite
                         ? "the largest singular value overflows double precision"
                         : status.message();
    return result;
  }
  if (!vectors) return result;
  check(a, vh, result);
  a = {};  // V takes its room.
  result.v = Matrix<T>(vh.cols(), k);
  for_each_entry(k, vh.cols(), [&](Index i, Index j) { result.v(j, i) = conjugate(vh(i, j)); });
  return result;
}

template Decomposition<double> decompose(Matrix<double>, bool);
template Decomposition<std::complex<double>> decompose(Matrix<std::complex<double>>, bool);

}  // namespace tegula::cli
