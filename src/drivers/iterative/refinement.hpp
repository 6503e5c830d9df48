// Iterative refinement from an approximate inverse. The vectors lie on the host, and only two operators
// know of the matrix.
#pragma once

#include <functional>
#include <vector>

#include "tegula/mixed.hpp"

namespace tegula::drivers {

template <class T>
using Vectors = std::vector<std::vector<T>>;

template <DoubleScalar T>
struct RefinedSystem {
  std::function<Vectors<T>(const Vectors<T>&)> multiply;  ///< by A
  std::function<Vectors<T>(const Vectors<T>&)> solve;     ///< with A, to a few digits
  std::vector<double> row_sums;                           ///< of |A|; positive and finite
  Vectors<T> b;
};

template <DoubleScalar T>
struct Refined {
  MixedMethod method = MixedMethod::double_precision;  ///< which here means that X is of no use
  Index iterations = 0;
  Vectors<T> x = {};
};

template <DoubleScalar T>
Refined<T> refine(const RefinedSystem<T>& system);

/// The largest modulus, or NaN if an entry is.
template <DoubleScalar T>
double largest(const std::vector<T>& x);

}  // namespace tegula::drivers
