// What is imported. CMake gives the files that it found.
#include "src/imports/kernel_registry.hpp"
#include "src/imports/library.hpp"

namespace tegula::imports {
namespace {

template <int Status>
int fail() {
  return Status;
}

constexpr int cuda_cannot_load = 303;  // cudaErrorSharedObjectInitFailed
constexpr int not_initialized = 1;     // in cuBLAS and cuSOLVER
constexpr int no_platform = -1001;     // CL_PLATFORM_NOT_FOUND_KHR, which CLBlast would pass on

#if TEGULA_CUDA_MAJOR == 12
#define WHEEL_FOLDER(name) "nvidia/" name "/lib"
constexpr const char* get_cuda = "add the libraries of a CUDA 12 Toolkit to LD_LIBRARY_PATH";
#else
#define WHEEL_FOLDER(name) "nvidia/cu" TEGULA_CUDA_MAJOR_TEXT "/lib"
constexpr const char* get_cuda = "run pip install 'tegula[cuda]', or add the libraries of a CUDA "  //
    TEGULA_CUDA_MAJOR_TEXT " Toolkit to LD_LIBRARY_PATH";
#endif

}  // namespace

constinit Library cudart{TEGULA_CUDART,  WHEEL_FOLDER("cuda_runtime"),
                         get_cuda,       fail<cuda_cannot_load>,
                         "libcuda.so.1", register_kernels};
constinit Library cublas{TEGULA_CUBLAS, WHEEL_FOLDER("cublas"), get_cuda, fail<not_initialized>};
constinit Library cublas_lt{TEGULA_CUBLAS_LT, WHEEL_FOLDER("cublas"), get_cuda, fail<not_initialized>};
constinit Library cusolver{TEGULA_CUSOLVER, WHEEL_FOLDER("cusolver"), get_cuda, fail<not_initialized>};
constinit Library opencl{TEGULA_OPENCL, nullptr, "install an OpenCL loader, on Debian ocl-icd-libopencl1",
                         fail<no_platform>};
constinit Library clblast{TEGULA_CLBLAST, nullptr, "install CLBlast, on Debian libclblast1",
                          fail<no_platform>};

}  // namespace tegula::imports
