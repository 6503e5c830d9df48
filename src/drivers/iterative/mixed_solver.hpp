// The attempt at A X = B from factors in single precision.
#pragma once

#include "src/algorithms/mixed.hpp"
#include "src/drivers/call.hpp"

namespace tegula::drivers {

/// Follows Call::begin, and runs graphs of its own. If it succeeds, `last` gets the tasks that set X.
template <DoubleScalar T>
MixedStatus solve_in_single(Call& call, const runtime::MixedSchedule& schedule,
                            const algorithms::MixedProblem<T>& problem, Graph& last);

}  // namespace tegula::drivers
