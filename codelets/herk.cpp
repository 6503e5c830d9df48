#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void herk(Graph& graph, Real<T> alpha, Block<T> a, Real<T> beta, Block<T> c) {
  Cost cost = multiply_adds<T>(c.rows(), c.cols(), a.cols(), 0.5);
  cost.gpu_scratch = room_for(a, kernels::is_copied_for_hermitian<T>(a.orientation(), c.orientation()));
  const auto kernel = [=](auto& worker, Tile<T> factor, Tile<T> lower) {
    kernels::herk(worker, alpha, factor, beta, lower);
  };
  submit(graph, "herk", cost, kernel, read(a), update(c));
}

TEGULA_INSTANTIATE(herk)

}  // namespace tegula::task
