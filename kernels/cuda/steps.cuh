// The loops of kernels/core/steps.hpp, as grids.
#pragma once

#include "kernels/core/steps.hpp"
#include "kernels/cuda/device.cuh"

namespace tegula::kernels {

template <class Step>
__global__ void index_steps(Index count, Step step) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) step(i);
}

template <class Step>
__global__ void column_steps(Step step) {
  step(Index{blockIdx.x}, Share{threadIdx.x, blockDim.x});
}

template <class Step>
void for_each_index(Cuda& worker, Index count, const Step& step) {
  constexpr unsigned threads = 2 * warp_size;  // the steps are long and few, so they should spread out
  if (count == 0) return;
  launch(worker, {static_cast<unsigned>(ceil_div(count, threads)), threads}, index_steps<Step>, count, step);
}

template <class Step>
void for_each_column(Cuda& worker, Index cols, const Step& step) {
  if (cols == 0) return;
  launch(worker, {static_cast<unsigned>(cols), static_cast<unsigned>(shares(worker))}, column_steps<Step>,
         step);
}

}  // namespace tegula::kernels
