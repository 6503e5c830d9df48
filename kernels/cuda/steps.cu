// The kernels that are written as steps, on a GPU.
#include "kernels/cuda/steps.cuh"

#define TEGULA_WORKER Cuda
#include "kernels/step_instances.hpp"
