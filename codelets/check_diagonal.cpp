#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void check_diagonal(Graph& graph, Block<T> a, Index origin, Block<Index> info) {
  const auto kernel = [=](auto& worker, Tile<T> tile, Tile<Index> status) {
    kernels::check_diagonal(worker, tile, origin, status.data);
  };
  submit<On::cores_or_cuda>(graph, "check_diagonal", {}, kernel, read(a), update(info));
}

TEGULA_INSTANTIATE(check_diagonal)

}  // namespace tegula::task
