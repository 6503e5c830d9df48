#include "src/cli/bench/gpu.hpp"

#include <string>

#include "tegula/errors.hpp"

#if TEGULA_WITH_CUDA
#include <cuda_runtime_api.h>

namespace tegula::cli::gpu {
namespace {

void check(cudaError_t status, const std::string& call) {
  if (status != cudaSuccess) throw DeviceError(call + " failed: " + cudaGetErrorString(status));
}

}  // namespace

void use(int device) { check(cudaSetDevice(device), "cudaSetDevice"); }

void synchronize() { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

void copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
}

}  // namespace tegula::cli::gpu
#else
namespace tegula::cli::gpu {
namespace {

[[noreturn]] void refuse() { throw DeviceError("this build has no CUDA"); }

}  // namespace

void use(int /*device*/) { refuse(); }
void synchronize() { refuse(); }
std::size_t free_bytes() { refuse(); }
void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { refuse(); }

}  // namespace tegula::cli::gpu
#endif
