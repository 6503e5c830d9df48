#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void trmm(Graph& graph, Uplo uplo, Diag diag, Value<T> alpha, Block<T> a, Block<T> b) {
  Cost cost = multiply_adds<T>(b.rows(), b.cols(), a.cols(), 0.5);
  cost.gpu_scratch = room_for(a, kernels::is_copied(a.orientation(), b.orientation()));
  const auto kernel = [=](auto& worker, Tile<T> triangle, Tile<T> product) {
    kernels::trmm(worker, uplo, diag, alpha, triangle, product);
  };
  submit(graph, "trmm", cost, kernel, read(a), update(b));
}

TEGULA_INSTANTIATE(trmm)

}  // namespace tegula::task
