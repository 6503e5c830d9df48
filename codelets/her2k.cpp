#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void her2k(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Real<T> beta, Block<T> c) {
  Cost cost = multiply_adds<T>(c.rows(), c.cols(), a.cols());
  cost.gpu_scratch =
      2 * room_for(a, kernels::her2k_copies<T>(a.orientation(), b.orientation(), c.orientation()));
  const auto kernel = [=](auto& worker, Tile<T> one, Tile<T> other, Tile<T> lower) {
    kernels::her2k(worker, alpha, one, other, beta, lower);
  };
  submit(graph, "her2k", cost, kernel, read(a), read(b), update(c));
}

TEGULA_INSTANTIATE(her2k)

}  // namespace tegula::task
