#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void trsm(Graph& graph, Uplo uplo, Diag diag, Block<T> a, Block<T> b) {
  Cost cost = multiply_adds<T>(b.rows(), b.cols(), a.cols(), 0.5);
  cost.steps = a.cols() / 8;
  cost.gpu_scratch = room_for(a, kernels::is_copied(a.orientation(), b.orientation()));
  const auto kernel = [=](auto& worker, Tile<T> triangle, Tile<T> x) {
    kernels::trsm(worker, uplo, diag, triangle, x);
  };
  submit(graph, "trsm", cost, kernel, read(a), update(b));
}

TEGULA_INSTANTIATE(trsm)

}  // namespace tegula::task
