#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void measure_columns(Graph& graph, Measure measure, Mask mask, Block<T> a, Block<double> totals) {
  const auto kernel = [=](auto& worker, Tile<T> tile, Tile<double> so_far) {
    kernels::measure_columns(worker, measure, mask, tile, so_far.data);
  };
  submit(graph, "measure_columns", {}, kernel, read(a), update(totals));
}

TEGULA_INSTANTIATE(measure_columns)

}  // namespace tegula::task
