// The tasks of the second stage: the sweeps that chase bulges, and their reflectors applied to a matrix.
#include "codelets/eigen.hpp"
#include "codelets/submit.hpp"

namespace tegula::task {

template <Scalar T>
void chase_bulges(Graph& graph, Range sweeps, Block<T> band, Block<T> reflectors) {
  Cost cost = multiply_adds<T>(band.cols() - (sweeps.begin + sweeps.end) / 2, sweeps.size(), band.rows(), 3);
  cost.steps = 5 * sweeps.size();
  cost.gpu_scratch = kernels::chase_scratch_bytes(sweeps.size());
  const auto kernel = [=](auto& worker, Tile<T> lower, Tile<T> kept = {}) {
    kernels::chase_bulges(worker, sweeps, lower, kept);
  };
  if (reflectors.cols() == 0)
    return submit<On::cores_or_cuda>(graph, "chase_bulges", cost, kernel, update(band));
  submit<On::cores_or_cuda>(graph, "chase_bulges", cost, kernel, update(band), update(reflectors));
}

template <Scalar T>
void apply_sweeps(Graph& graph, bool adjoint, Index origin, Block<T> reflectors, Block<T> z) {
  Cost cost = multiply_adds<T>(z.rows() - reflectors.cols() / 2, z.cols(), reflectors.cols(), 2);
  cost.steps = (z.rows() - reflectors.cols() / 2) * reflectors.cols() / 1024;  // however few columns Z has
  cost.gpu_scratch = kernels::apply_sweeps_scratch_bytes<T>(z.rows());
  cost.opencl_scratch = kernels::ExpandedSweeps<T>(z.rows(), z.cols()).bytes;
  const auto kernel = [=](auto& worker, Tile<T> kept, Tile<T> target) {
    kernels::apply_sweeps(worker, adjoint, origin, kept, target);
  };
  submit(graph, "apply_sweeps", cost, kernel, read(reflectors), update(z));
}

TEGULA_INSTANTIATE(chase_bulges)
TEGULA_INSTANTIATE(apply_sweeps)

}  // namespace tegula::task
