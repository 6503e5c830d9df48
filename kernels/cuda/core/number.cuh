// What only device code does with the numbers of kernels/core/number.hpp.
#pragma once

#include "kernels/core/number.hpp"

namespace tegula::kernels {

/// a / b as a call, for rare paths whose code should stay short.
template <class N>
__device__ __noinline__ N quotient(N a, N b) {
  return a / b;
}

/// Loads past the multiprocessor's own cache, which does not see what other blocks write.
template <class N>
__device__ N load_fresh(const N* address) {
  if constexpr (std::floating_point<N>) {
    return __ldcg(address);
  } else {
    using Pair = std::conditional_t<sizeof(N) == sizeof(double2), double2, float2>;
    const Pair pair = __ldcg(reinterpret_cast<const Pair*>(address));
    return {pair.x, pair.y};
  }
}

/// Applies an operation on real numbers to each part.
template <class N, class Operation>
__device__ N by_parts(N x, Operation operation) {
  if constexpr (std::floating_point<N>) {
    return operation(x);
  } else {
    return {operation(x.re), operation(x.im)};
  }
}

}  // namespace tegula::kernels
