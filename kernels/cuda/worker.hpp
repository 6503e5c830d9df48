// What a kernel has at hand on a GPU: a stream, the vendor's libraries, and the task's scratch.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <cstddef>
#include <vector>

#include "kernels/primitives.hpp"

namespace tegula::kernels {

/// Each throws DeviceError, which says what the library was `doing`, unless the call succeeded.
void check(cudaError_t status, const char* doing);
void check(cublasStatus_t status, const char* doing);
void check(cusolverStatus_t status, const char* doing);

/// One lane of a GPU, which runs one task at a time. Its device must be current whenever it is used.
class Cuda {
 public:
  Cuda();
  Cuda(const Cuda&) = delete;
  Cuda& operator=(const Cuda&) = delete;
  ~Cuda();

  /// Starts a task whose work is ordered in `stream`. Urgent work overtakes what other lanes have queued.
  void begin(cudaStream_t stream, bool urgent, void* scratch, Index scratch_bytes);
  /// Makes the stream given to begin() wait for the task.
  void end();

  cudaStream_t stream() const { return stream_; }
  int multiprocessors() const { return multiprocessors_; }
  cublasHandle_t blas();
  cusolverDnHandle_t solver();

  /// cuSOLVER tells what it needs only when a task runs, so its workspace is not part of the scratch.
  void* solver_workspace(std::size_t bytes);
  void* solver_host_workspace(std::size_t bytes);

 private:
  friend void* allocate_scratch(Cuda& worker, Index bytes);

  void order(cudaStream_t first, cudaStream_t then);

  int multiprocessors_ = 0;
  cudaStream_t urgent_stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
  cudaStream_t task_stream_ = nullptr;
  cudaStream_t stream_ = nullptr;
  std::byte* scratch_ = nullptr;
  Index scratch_left_ = 0;
  cublasHandle_t blas_ = nullptr;
  cudaStream_t blas_stream_ = nullptr;
  cusolverDnHandle_t solver_ = nullptr;
  void* workspace_ = nullptr;
  std::size_t workspace_bytes_ = 0;
  std::vector<std::byte> host_workspace_;
};

/// Queues a copy of columns of bytes between any two kinds of memory.
void copy_bytes(cudaStream_t stream, Tile<std::byte> from, Tile<std::byte> to);

}  // namespace tegula::kernels
