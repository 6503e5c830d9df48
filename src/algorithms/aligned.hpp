// cuBLAS's fastest products need columns that start at multiples of 16 bytes, and the others take a third
// longer. So a large matrix with an odd leading dimension is factored in a copy, if the schedule has room for
// one.
#pragma once

#include "src/algorithms/algorithms.hpp"

namespace tegula::algorithms {

/// Calls factor(a), or calls it on an aligned copy of that part of A and copies the result back.
template <Scalar T, class Factor>
void on_aligned(Graph& graph, Part part, Block<T> a, Factor factor) {
  if (&a.storage() != graph.rules().misaligned) return factor(a);
  const Block<T> aligned = workspace<T>(graph, a.rows(), a.cols(), a.step());
  copy(graph, {part}, a, aligned);
  factor(aligned);
  copy(graph, {part}, aligned, a);
}

}  // namespace tegula::algorithms
