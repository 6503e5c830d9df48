#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void fill(Graph& graph, Mask mask, Value<T> off_diagonal, Value<T> diagonal, Block<T> a) {
  const auto kernel = [=](auto& worker, Tile<T> tile) {
    kernels::fill(worker, mask, off_diagonal, diagonal, tile);
  };
  submit(graph, "fill", {}, kernel, write(a, mask.covers(a.rows(), a.cols())));
}

TEGULA_INSTANTIATE(fill)

}  // namespace tegula::task
