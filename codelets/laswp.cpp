#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void laswp(Graph& graph, Direction direction, Block<Index> pivots, Index origin, Block<T> a) {
  const Cost cost{.steps = 20 + pivots.rows() * a.cols() / 32768,
                  .gpu_scratch = kernels::SwapBuffer<T>(a.rows(), a.cols(), pivots.rows()).bytes(),
                  .opencl_scratch = 0};
  const auto kernel = [=](auto& worker, Tile<Index> swaps, Tile<T> rows) {
    kernels::laswp(worker, direction, rows, swaps.data, swaps.rows, origin);
  };
  submit(graph, "laswp", cost, kernel, read(pivots), update(a));
}

TEGULA_INSTANTIATE(laswp)

}  // namespace tegula::task
