#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void scale(Graph& graph, Mask mask, Value<T> alpha, Block<T> a) {
  const auto kernel = [=](auto& worker, Tile<T> tile) { kernels::copy(worker, mask, alpha, tile, tile); };
  submit(graph, "scale", {}, kernel, update(a));
}

TEGULA_INSTANTIATE(scale)

}  // namespace tegula::task
