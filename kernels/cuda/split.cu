// The step of kernels/entrywise/split.hpp, on a GPU.
#include "kernels/entrywise/split.hpp"

#include "kernels/cuda/steps.cuh"

namespace tegula::kernels {

void run_split(Cuda& worker, const Split& step) { for_each_column(worker, step.pieces.cols, step); }

}  // namespace tegula::kernels
