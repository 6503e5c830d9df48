#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void potrf(Graph& graph, Block<T> a, Index origin, Block<Index> info) {
  Cost cost = multiply_adds<T>(a.rows(), a.cols(), a.cols(), 1.0 / 6);
  cost.steps = a.cols() / 2;
  cost.gpu_scratch = kernels::scratch_bytes<int>(1, 1);
  const auto kernel = [=](auto& worker, Tile<T> lower, Tile<Index> status) {
    kernels::potrf(worker, lower, origin, status.data);
  };
  submit<On::cores_or_cuda>(graph, "potrf", cost, kernel, update(a), update(info));
}

TEGULA_INSTANTIATE(potrf)

}  // namespace tegula::task
