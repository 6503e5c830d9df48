// How far eigenpairs are from their definition.
#pragma once

#include <functional>
#include <span>

#include "src/cli/check/residual.hpp"

namespace tegula::cli {

/// The problem L V = R V Λ with Vᴴ M V = I, where R and M are Hermitian, by its products with vectors.
template <Scalar T>
struct Eigenproblem {
  using Product = std::function<Vectors<T>(const Vectors<T>&)>;
  static Vectors<T> identity(const Vectors<T>& x) { return x; }

  Product left;
  Product left_adjoint;
  Product right = identity;
  Product metric = identity;
};

struct Misfit {
  double residual = 0;       ///< ‖L V − R V Λ‖₁
  double orthogonality = 0;  ///< ‖Vᴴ M V − I‖₁
};

template <Scalar T>
Misfit misfit_of(const Eigenproblem<T>& problem, std::span<const Real<T>> w, const Source<T>& v,
                 CheckMethod method) {
  const auto times = [&](const Vectors<T>& x) {
    return add(problem.left(multiply(v, x)), -1, problem.right(multiply(v, scale_rows(w, x))));
  };
  const auto adjoint_times = [&](const Vectors<T>& x) {
    return add(multiply_adjoint(v, problem.left_adjoint(x)), -1,
               scale_rows(w, multiply_adjoint(v, problem.right(x))));
  };
  const auto gram_times = [&](const Vectors<T>& x) {
    return add(multiply_adjoint(v, problem.metric(multiply(v, x))), -1, x);
  };
  return {one_norm<T>({v.rows, v.cols, times, adjoint_times}, method),
          one_norm<T>({v.cols, v.cols, gram_times, gram_times}, method)};
}

}  // namespace tegula::cli
