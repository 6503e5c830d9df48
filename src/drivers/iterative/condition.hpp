// The condition estimate of Hager and Higham, as in LAPACK's lacn2: it climbs from one unit vector to a
// better one toward the column of A⁻¹ with the largest 1-norm.
#pragma once

#include <functional>

#include "src/drivers/call.hpp"

namespace tegula::drivers {

/// Adds the tasks for x = op(A)⁻¹ x, where op is Op::none or Op::adjoint.
template <Scalar T>
using Solve = std::function<void(Graph& graph, Op op, Block<T> x)>;

/// Estimates 1 / (‖A‖₁ ‖A⁻¹‖₁) within a call that has taken the `factors` of A, and ends the call.
template <Scalar T>
Real<T> reciprocal_condition(Call& call, Block<T> factors, Real<T> a_norm, const Solve<T>& solve);

}  // namespace tegula::drivers
