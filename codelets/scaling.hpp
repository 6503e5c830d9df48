// The tasks that scale by powers of two, and change types. `exponent` is that of the power by which a whole
// matrix was divided.
#pragma once

#include <optional>

#include "kernels/entrywise/conversion.hpp"
#include "src/matrix/block.hpp"
#include "src/runtime/graph/graph.hpp"

namespace tegula::task {

using kernels::Conversion;

/// `sign` times the exponents of a vector of sizes.
struct Powers {
  Block<double> sizes;
  int sign;

  Powers operator()(Range part) const { return {sizes(part), sign}; }
};

/// B = A, in B's type.
template <Scalar From, Scalar To>
void convert(runtime::Graph& graph, Conversion how, Block<int> exponent, Block<From> a, Block<To> b);

/// The same, in place.
template <Scalar T>
void rescale(runtime::Graph& graph, Conversion how, Block<int> exponent, Block<T> a);

/// Sets `exponent` to that of the largest size, less `wanted`. Reports the first size that is not finite.
void find_exponent(runtime::Graph& graph, Block<double> sizes, Block<int> exponent, Block<Index> info,
                   int wanted = 0);

/// Combines `other` into `exponent`.
void add_exponents(runtime::Graph& graph, kernels::ExponentSum sum, Block<int> other, Block<int> exponent);

/// Moves each value that lies outside [lowest, highest] to the nearer end.
template <std::floating_point R>
void clamp(runtime::Graph& graph, R lowest, R highest, Block<R> values);

/// Multiplies A's columns, and perhaps its rows, by 2 to these powers.
template <Scalar T>
void equilibrate(runtime::Graph& graph, Mask mask, Powers columns, std::optional<Powers> rows, Block<T> a);

}  // namespace tegula::task
