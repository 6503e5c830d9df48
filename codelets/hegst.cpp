#include "codelets/eigen.hpp"
#include "codelets/submit.hpp"
#include "kernels/core/blas.hpp"

namespace tegula::task {

template <Scalar T>
void hegst(Graph& graph, bool inverts, Block<T> l, Block<T> a) {
  Cost cost = multiply_adds<T>(a.rows(), a.cols(), a.cols());
  cost.steps = a.cols() / 4;
  cost.gpu_scratch = room_for(a);
  const auto kernel = [=](auto& worker, Tile<T> factor, Tile<T> lower) {
    const Mask hermitian{.part = Part::lower, .real_diagonal = true};
    const Tile<T> full = kernels::scratch<T>(worker, lower.rows, lower.cols, factor.orientation);
    kernels::copy(worker, hermitian, T{1}, lower, full);
    kernels::copy(worker, {.part = Part::upper, .strict = true}, T{1}, adjoint(lower), full);
    for (const Tile<T> side : {full, adjoint(full)}) {
      inverts ? kernels::trsm(worker, Uplo::lower, Diag::non_unit, factor, side)
              : kernels::trmm(worker, Uplo::upper, Diag::non_unit, T{1}, adjoint(factor), side);
    }
    kernels::copy(worker, hermitian, T{1}, full, lower);
  };
  submit(graph, "hegst", cost, kernel, read(l), update(a));
}

TEGULA_INSTANTIATE(hegst)

}  // namespace tegula::task
