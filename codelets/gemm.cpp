#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void gemm(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Value<T> beta, Block<T> c) {
  Cost cost = multiply_adds<T>(c.rows(), c.cols(), a.cols());
  cost.gpu_scratch = room_for(a, kernels::is_copied(a.orientation(), c.orientation())) +
                     room_for(b, kernels::is_copied(b.orientation(), c.orientation()));
  const auto kernel = [=](auto& worker, Tile<T> left, Tile<T> right, Tile<T> product) {
    kernels::gemm(worker, alpha, left, right, beta, product);
  };
  submit(graph, "gemm", cost, kernel, read(a), read(b), write(c, beta == T{0}));
}

TEGULA_INSTANTIATE(gemm)

}  // namespace tegula::task
