#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void hemm(Graph& graph, Value<T> alpha, Block<T> a, Block<T> b, Block<T> c) {
  Cost cost = multiply_adds<T>(c.rows(), c.cols(), a.cols());
  cost.gpu_scratch = room_for(a) + room_for(b, kernels::is_copied(b.orientation(), c.orientation()));
  const auto kernel = [=](auto& worker, Tile<T> lower, Tile<T> right, Tile<T> product) {
    const Tile<T> full = kernels::scratch<T>(worker, lower.rows, lower.cols).turned(product.orientation);
    kernels::copy(worker, {.part = Part::lower, .real_diagonal = true}, T{1}, lower, full);
    kernels::copy(worker, {.part = Part::upper, .strict = true}, T{1}, adjoint(lower), full);
    kernels::gemm(worker, alpha, full, right, T{1}, product);
  };
  submit(graph, "hemm", cost, kernel, read(a), read(b), update(c));
}

TEGULA_INSTANTIATE(hemm)

}  // namespace tegula::task
