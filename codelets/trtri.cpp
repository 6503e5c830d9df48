#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void trtri(Graph& graph, Block<T> l) {
  Cost cost = multiply_adds<T>(l.rows(), l.cols(), l.cols(), 0.5);
  cost.steps = l.cols() / 8;
  cost.gpu_scratch = room_for(l);
  const auto kernel = [](auto& worker, Tile<T> triangle) {
    const Tile<T> inverse =
        kernels::scratch<T>(worker, triangle.rows, triangle.cols).turned(triangle.orientation);
    kernels::fill(worker, {}, T{0}, T{1}, inverse);
    kernels::trsm(worker, Uplo::lower, Diag::non_unit, triangle, inverse);
    kernels::copy(worker, {Part::lower}, T{1}, inverse, triangle);
  };
  submit(graph, "trtri", cost, kernel, update(l));
}

TEGULA_INSTANTIATE(trtri)

}  // namespace tegula::task
