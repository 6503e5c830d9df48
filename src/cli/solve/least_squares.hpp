// Solving a rectangular system, and the verdict on its result.
#pragma once

#include <optional>

#include "src/cli/solve/solver.hpp"

namespace tegula::cli {

/// The host memory that the arguments of solve_rectangular() and its copies take together.
double rectangular_bytes(Index m, Index n, Index right_hand_sides, bool complex);

/// The X with the least residual if A is tall, or the least X with A X = B if it is wide, in double or
/// complex double. Without B, it is A times a column of ones.
template <Scalar T>
Solution<T> solve_rectangular(Matrix<T> a, std::optional<Matrix<T>> b);

}  // namespace tegula::cli
