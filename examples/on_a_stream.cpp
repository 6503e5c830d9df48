// Inverse iteration that never waits for the GPU: every call is queued on the program's stream, and takes its
// workspace from CUDA's stream-ordered allocator.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>

#include "tegula/tegula.hpp"

using tegula::Index;
using tegula::Matrix;
using tegula::Memory;
using tegula::Uplo;

int main() {
  if (const tegula::Machine machine = tegula::machine(); machine.cuda_devices().empty()) {
    std::cout << "Skipped, as there is no CUDA device: " << machine.why_no_gpu << '\n';
    return 77;
  }

  // The second difference, whose lowest mode is half a wave of the sine.
  const Index n = 2000;
  Matrix<double> host(n, n);
  tegula::fill(0, 2, host.view());
  for (Index i = 1; i < n; ++i) host(i, i - 1) = -1;
  Matrix<double> a(n, n, Memory::device);
  Matrix<double> x(n, 1, Memory::device);
  tegula::copy(host.view(), a.view());

  cudaStream_t stream = nullptr;
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess) return 1;
  const tegula::Allocator allocator{[](std::size_t bytes, int /*device*/, cudaStream_t own) {
                                      void* block = nullptr;
                                      return cudaMallocAsync(&block, bytes, own) == cudaSuccess ? block
                                                                                                : nullptr;
                                    },
                                    [](void* block, std::size_t /*bytes*/, int /*device*/, cudaStream_t own) {
                                      cudaFreeAsync(block, own);
                                    }};
  {
    const tegula::MemoryQuery query;
    static_cast<void>(tegula::potrf(Uplo::lower, a.view()));
    std::cout << "The factorization will take " << query.bytes() << " bytes\n";
  }

  const tegula::OnStream scope(stream, {.allocator = allocator});
  static_cast<void>(tegula::potrf(Uplo::lower, a.view()));
  tegula::Pending<tegula::Status> factored = scope.status();
  tegula::fill(1, 1, x.view());
  for (int step = 0; step < 10; ++step) tegula::potrs(Uplo::lower, a.view(), x.view());

  if (!factored.get().ok()) {
    std::cerr << factored.get().message() << '\n';
    return 1;
  }
  tegula::copy(x.view(), host.view().block(0, 0, n, 1));  // this one waits, since its output is on the host
  const auto sine = [](Index i) { return std::sin(std::numbers::pi * static_cast<double>(i + 1) / (n + 1)); };
  double error = 0;
  for (Index i = 0; i < n; ++i)
    error = std::max(error, std::abs(host(i, 0) / host(n / 2, 0) - sine(i) / sine(n / 2)));
  std::cout << "The mode is off by " << error << '\n';
  return std::isfinite(host(n / 2, 0)) && error < 1e-8 ? 0 : 1;
}
