// The determinant of a triangle is the product of its diagonal, and each swap of two rows changes its sign.
#include "src/algorithms/triangular.hpp"

namespace tegula::algorithms {

template <Scalar T>
void log_determinant(Graph& graph, Block<T> a, std::optional<Signs<T>> signs, Block<double> total) {
  static_assert(kernels::LogProduct::real_phase == 0);
  fill(graph, {}, 0.0, 1.0, total);  // the number 1
  for (const Range k : a.steps()) {
    const Graph::Placement with_diagonal(graph, a(k, k));
    task::multiply_diagonal(graph, a(k, k), signs ? std::optional(signs->pivots(k)) : std::nullopt, k.begin,
                            total);
  }
  if (signs) task::store_phase(graph, total, signs->sign);
}

TEGULA_INSTANTIATE(log_determinant)

}  // namespace tegula::algorithms
