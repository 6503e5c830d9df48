#include "kernels/panels/getrf.hpp"
#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void getrf(Graph& graph, Block<T> a, Block<Index> pivots, Index origin, Block<Index> info) {
  Cost cost = multiply_adds<T>(a.rows() - a.cols() / 3, a.cols(), a.cols(), 0.5);
  cost.steps = 4 * a.cols();
  cost.gpu_scratch = kernels::getf2_workspace_bytes;
  const auto kernel = [=](auto& worker, Tile<T> panel, Tile<Index> chosen, Tile<Index> status) {
    kernels::getrf(worker, panel, chosen.data, origin, status.data);
  };
  submit<On::cores_or_cuda>(graph, "getrf", cost, kernel, update(a), write(pivots), update(info));
}

TEGULA_INSTANTIATE(getrf)

}  // namespace tegula::task
