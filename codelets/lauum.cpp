#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void lauum(Graph& graph, Block<T> l) {
  Cost cost = multiply_adds<T>(l.rows(), l.cols(), l.cols(), 0.5);
  cost.gpu_scratch = room_for(l);
  const auto kernel = [](auto& worker, Tile<T> triangle) {
    const Tile<T> full =
        kernels::scratch<T>(worker, triangle.rows, triangle.cols).turned(triangle.orientation);
    kernels::fill(worker, {}, T{0}, T{0}, full);
    kernels::copy(worker, {Part::lower}, T{1}, triangle, full);
    kernels::herk(worker, Real<T>{1}, adjoint(full), Real<T>{0}, triangle);
  };
  submit(graph, "lauum", cost, kernel, update(l));
}

TEGULA_INSTANTIATE(lauum)

}  // namespace tegula::task
