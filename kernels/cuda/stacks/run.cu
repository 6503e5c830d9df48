// Stacks on a GPU: all members of a job at once.
#include "kernels/cuda/stacks/worker.cuh"
#include "kernels/stacks/routines.hpp"

namespace tegula::kernels::stacks {

template <Scalar T>
void run(Cuda& worker, const Job& job) {
  const Index stride = work_bytes<T>(job, true);
  OnGpu gpu(worker, {scratch<std::byte>(worker, stride, job.count).data, stride, job.count, job.info});
  run_in_lockstep<Number<T>>(gpu, job);
}

#define INSTANTIATE(T) template void run<T>(Cuda&, const Job&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels::stacks
