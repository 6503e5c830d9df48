// Factors a matrix in place on the GPU, after the copy that the program has queued on its own stream.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "tegula/tegula.hpp"

using tegula::Index;
using tegula::Matrix;
using tegula::Memory;

int main() {
  if (const tegula::Machine machine = tegula::machine(); machine.cuda_devices().empty()) {
    std::cout << "Skipped, as there is no CUDA device: " << machine.why_no_gpu << '\n';
    return 77;
  }

  // The Cholesky factor of this matrix is all ones.
  const Index n = 4096;
  Matrix<double> host(n, n, Memory::pinned);
  for (Index col = 0; col < n; ++col) {
    for (Index row = 0; row < n; ++row) host(row, col) = static_cast<double>(std::min(row, col) + 1);
  }

  Matrix<double> device(n, n, Memory::device);  // a view of memory from cudaMalloc serves as well
  cudaStream_t stream = nullptr;
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess ||
      cudaMemcpyAsync(device.data(), host.data(), sizeof(double) * n * n, cudaMemcpyDefault, stream) !=
          cudaSuccess) {
    std::cerr << cudaGetErrorString(cudaGetLastError()) << '\n';
    return 1;
  }

  // after() orders the call behind the stream's work. When it returns, any stream may use the result.
  const tegula::Status status = tegula::potrf(tegula::Uplo::lower, device.view().after(stream));
  cudaStreamDestroy(stream);
  if (!status.ok()) {
    std::cerr << status.message() << '\n';
    return 1;
  }

  tegula::copy(device.view(), host.view());
  std::cout << "L(n, n) = " << host(n - 1, n - 1) << '\n';
  return std::abs(host(n - 1, n - 1) - 1) < 1e-9 ? 0 : 1;
}
