// How far a thin singular value decomposition is from its definition.
#pragma once

#include <span>

#include "src/cli/check/residual.hpp"

namespace tegula::cli {

struct SvdMisfit {
  double residual = 0;  ///< ‖U diag(s) Vᴴ − A‖₁
  double left = 0;      ///< ‖Uᴴ U − I‖₁
  double right = 0;     ///< ‖Vᴴ V − I‖₁
};

template <Scalar T>
SvdMisfit misfit_of(const Source<T>& a, const Source<T>& u, std::span<const Real<T>> s, const Source<T>& vh,
                    CheckMethod method) {
  const auto times = [&](const Vectors<T>& x) {
    return add(multiply(u, scale_rows(s, multiply(vh, x))), -1, multiply(a, x));
  };
  const auto adjoint_times = [&](const Vectors<T>& x) {
    return add(multiply_adjoint(vh, scale_rows(s, multiply_adjoint(u, x))), -1, multiply_adjoint(a, x));
  };
  const auto left = [&](const Vectors<T>& x) { return add(multiply_adjoint(u, multiply(u, x)), -1, x); };
  const auto right = [&](const Vectors<T>& x) { return add(multiply(vh, multiply_adjoint(vh, x)), -1, x); };
  const Index k = std::ssize(s);
  return {one_norm<T>({a.rows, a.cols, times, adjoint_times}, method),
          one_norm<T>({k, k, left, left}, method), one_norm<T>({k, k, right, right}, method)};
}

}  // namespace tegula::cli
