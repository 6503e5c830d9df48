/* Enough of NVIDIA's driver for Tegula to see that there is one. */
#include <cuda.h>

CUresult cuCtxGetCurrent(CUcontext* context) {  // NOLINT(*-parameter-name)
  *context = NULL;
  return CUDA_SUCCESS;
}
