// What a kernel has at hand on a GPU: a stream, the vendor's libraries, and the task's scratch.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "kernels/cuda/launch.hpp"

namespace tegula::kernels {

/// Each throws DeviceError, which says what the library was `doing`, unless the call succeeded.
void check(cudaError_t status, const char* doing);
void check(cublasStatus_t status, const char* doing);
void check(cusolverStatus_t status, const char* doing);

inline cublasOperation_t operation_of(Orientation a) {
  if (a.conjugated) return CUBLAS_OP_C;
  return a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

class LargeGemm;

/// One lane of a GPU, which runs one task at a time. Its device must be current whenever it is used.
class Cuda {
 public:
  Cuda();
  Cuda(const Cuda&) = delete;
  Cuda& operator=(const Cuda&) = delete;
  ~Cuda();

  /// Gives the lane a task's stream and scratch while it lives. A task that `overtakes` runs in a stream of
  /// high priority instead, after the work that is in `stream` and before any that follows.
  class Task {
   public:
    Task(Cuda& lane, cudaStream_t stream, bool overtakes, Tile<std::byte> scratch);
    /// The same in the lane's own stream, which always overtakes.
    Task(Cuda& lane, Tile<std::byte> scratch) : Task(lane, lane.urgent_stream_, true, scratch) {}
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();

   private:
    Cuda& lane_;
    cudaStream_t stream_;
  };

  cudaStream_t stream() const { return stream_; }
  int device() const { return device_; }
  bool is_hopper() const { return is_hopper_; }
  /// How the next products may use the tensor cores for lower precisions: with their factors rounded to TF32,
  /// or else split into parts, for which so many bytes are taken from the scratch.
  void choose_products(bool rounds, Index product_bytes);
  Tile<std::byte> product_room() const { return product_room_; }
  cublasHandle_t blas();
  /// Now, rather than in the first tasks that need it.
  void start_blas();
  LargeGemm& large_gemm() { return *large_gemm_; }
  cusolverDnHandle_t solver();

  /// cuSOLVER tells what it needs only when a task runs, so its workspace is not part of the scratch.
  void* solver_workspace(std::size_t bytes);
  void* solver_host_workspace(std::size_t bytes);

 private:
  friend void* allocate_scratch(Cuda& worker, Index bytes);
  friend Index scratch_mark(const Cuda& worker);
  friend void reuse_scratch(Cuda& worker, Index mark);
  friend int multiprocessors(const Cuda& worker);
  friend bool has_fast_double(const Cuda& worker);
  friend int max_shared_bytes(const Cuda& worker);
  friend bool fits_one_cluster(Cuda& worker, const Grid& grid, const void* kernel);
  friend int resident_clusters(Cuda& worker, const Grid& grid, const void* kernel);
  friend void launch_untyped(Cuda& worker, const Grid& grid, const void* kernel, void** arguments);

  /// Makes later work in `then` wait for the work that is now in `first`.
  cudaError_t order(cudaStream_t first, cudaStream_t then);
  cudaLaunchConfig_t configure(const Grid& grid, const void* kernel) const;

  int device_ = 0;
  int multiprocessors_ = 0;
  int shared_bytes_ = 0;
  bool has_fast_double_ = false;
  bool is_hopper_ = false;
  cudaStream_t urgent_stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
  cudaStream_t stream_ = nullptr;
  Tile<std::byte> scratch_;
  Index scratch_used_ = 0;
  /// cuBLAS repeats its bits only if each stream has a handle of its own. The second is the urgent one's.
  std::array<cublasHandle_t, 2> blas_{};
  std::array<cudaStream_t, 2> blas_streams_{};
  std::array<bool, 2> blas_rounds_{};
  bool rounds_ = false;
  Tile<std::byte> product_room_;
  std::unique_ptr<LargeGemm> large_gemm_;
  cusolverDnHandle_t solver_ = nullptr;
  void* workspace_ = nullptr;
  std::size_t workspace_bytes_ = 0;
  std::vector<std::byte> host_workspace_;
  std::map<const void*, int> largest_clusters_;  ///< by kernel
  /// By kernel, threads and blocks.
  std::map<std::tuple<const void*, unsigned, unsigned>, int> resident_clusters_;
};

/// Queues a copy of columns of bytes between any two kinds of memory.
void copy_bytes(cudaStream_t stream, Tile<std::byte> from, Tile<std::byte> to);

}  // namespace tegula::kernels
