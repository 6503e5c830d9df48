// The attempt at A X = B from factors in single precision.
#pragma once

#include "src/drivers/call.hpp"
#include "src/drivers/iterative/refinement.hpp"

namespace tegula::drivers {

template <DoubleScalar T>
struct MixedProblem {
  Block<T> a;
  std::optional<Block<Index>> pivots;  ///< without them A is Hermitian, and in its lower triangle
  Block<T> b;
  Block<T> x;

  Mask stored() const { return pivots ? Mask{} : Mask{.part = Part::lower, .real_diagonal = true}; }
};

/// Follows Call::begin, and waits for several graphs. If it succeeds, the call's graph then holds the tasks
/// that set X.
template <DoubleScalar T>
MixedStatus solve_in_single(Call& call, const MixedProblem<T>& problem);

}  // namespace tegula::drivers
