// The steps of kernels/eigen.hpp, on a GPU.
#include "kernels/cuda/steps.cuh"

#define TEGULA_WORKER Cuda
#include "kernels/eigen_instances.hpp"
