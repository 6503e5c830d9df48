#include "kernels/cuda/worker.hpp"

#include <climits>
#include <string>
#include <utility>

#include "kernels/cuda/core/large_gemm.hpp"
#include "kernels/cuda/fast_double.hpp"
#include "tegula/errors.hpp"

namespace tegula::kernels {
namespace {

void start(cublasHandle_t& handle) {
  if (handle != nullptr) return;
  cublasHandle_t made = nullptr;  // a failure, as on a full GPU, may leave anything here
  check(cublasCreate(&made), "starting");
  handle = made;
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next caller in this thread would find it
  throw DeviceError(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError(std::string("cuBLAS failed while ") + doing + ": " + cublasGetStatusString(status));
}

void check(cusolverStatus_t status, const char* doing) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  const std::string cause =
      status == CUSOLVER_STATUS_ALLOC_FAILED ? "out of memory" : "status " + std::to_string(status);
  throw DeviceError(std::string("cuSOLVER failed while ") + doing + ": " + cause);
}

bool has_fast_double(int device) {
  const char* const doing = "asking about a device";
  int major = 0;
  int slowdown = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device), doing);
  check(cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, device), doing);
  return major <= 9 && slowdown <= 2;  // on later cards the tensor cores do not double its rate
}

Cuda::Cuda() : large_gemm_(std::make_unique<LargeGemm>()) {
  const char* const doing = "setting up a worker";
  int least = 0;
  int greatest = 0;
  check(cudaGetDevice(&device_), doing);
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device_), doing);
  check(cudaDeviceGetAttribute(&shared_bytes_, cudaDevAttrMaxSharedMemoryPerBlockOptin, device_), doing);
  int major = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device_), doing);
  is_hopper_ = major == 9;
  has_fast_double_ = has_fast_double(device_);
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), doing);
  check(cudaStreamCreateWithPriority(&urgent_stream_, cudaStreamNonBlocking, greatest), doing);
  check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), doing);
}

Cuda::~Cuda() {
  if (solver_ != nullptr) cusolverDnDestroy(solver_);
  for (cublasHandle_t handle : blas_) {
    if (handle != nullptr) cublasDestroy(handle);
  }
  cudaFree(workspace_);
  cudaEventDestroy(event_);
  cudaStreamDestroy(urgent_stream_);
}

cudaError_t Cuda::order(cudaStream_t first, cudaStream_t then) {
  if (first == then) return cudaSuccess;
  const cudaError_t status = cudaEventRecord(event_, first);
  return status == cudaSuccess ? cudaStreamWaitEvent(then, event_) : status;
}

Cuda::Task::Task(Cuda& lane, cudaStream_t stream, bool overtakes, Tile<std::byte> scratch)
    : lane_(lane), stream_(stream) {
  lane.stream_ = overtakes ? lane.urgent_stream_ : stream;
  lane.scratch_ = scratch;
  lane.scratch_used_ = 0;
  check(lane.order(stream, lane.stream_), "ordering two streams");
}

Cuda::Task::~Task() {
  if (lane_.order(lane_.stream_, stream_) != cudaSuccess) cudaStreamSynchronize(lane_.stream_);
}

void Cuda::choose_products(bool rounds, Index product_bytes) {
  rounds_ = rounds;
  product_room_ = scratch<std::byte>(*this, product_bytes, 1);
}

void Cuda::start_blas() {
  for (cublasHandle_t& handle : blas_) start(handle);
}

cublasHandle_t Cuda::blas() {
  const int own = stream_ == urgent_stream_ ? 1 : 0;
  start(blas_[own]);
  if (blas_streams_[own] != stream_) check(cublasSetStream(blas_[own], stream_), "choosing a stream");
  blas_streams_[own] = stream_;
  if (blas_rounds_[own] != rounds_) {
    check(cublasSetMathMode(blas_[own], rounds_ ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
          "choosing its arithmetic");
  }
  blas_rounds_[own] = rounds_;
  return blas_[own];
}

cusolverDnHandle_t Cuda::solver() {
  if (solver_ == nullptr) {
    cusolverDnHandle_t made = nullptr;
    check(cusolverDnCreate(&made), "starting");
    solver_ = made;
  }
  check(cusolverDnSetStream(solver_, stream_), "choosing a stream");
  return solver_;
}

cudaLaunchConfig_t Cuda::configure(const Grid& grid, const void* kernel) const {
  constexpr int unasked_bytes = 48 << 10;
  if (grid.shared_bytes > unasked_bytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes_),
          "launching a kernel");
  }
  return {grid.blocks, grid.threads, static_cast<std::size_t>(grid.shared_bytes), stream_, nullptr, 0};
}

int multiprocessors(const Cuda& worker) { return worker.multiprocessors_; }

bool has_fast_double(const Cuda& worker) { return worker.has_fast_double_; }

int max_shared_bytes(const Cuda& worker) { return worker.shared_bytes_; }

int resident_blocks(const Cuda& worker, const Grid& grid, const void* kernel) {
  int each = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, static_cast<int>(grid.threads.x),
                                                      grid.shared_bytes),
        "sizing a grid");
  return each * multiprocessors(worker);
}

void fill_bytes(Cuda& worker, void* bytes, int value, Index count) {
  check(cudaMemsetAsync(bytes, value, count, worker.stream()), "clearing a workspace");
}

void launch_untyped(Cuda& worker, const Grid& grid, const void* kernel, void** arguments) {
  cudaLaunchAttribute together{};
  if (grid.cluster > 0) {
    together.id = cudaLaunchAttributeClusterDimension;
    together.val.clusterDim = {grid.cluster, 1, 1};
  } else {
    together.id = cudaLaunchAttributeCooperative;
    together.val.cooperative = grid.cooperative ? 1 : 0;
  }
  cudaLaunchConfig_t config = worker.configure(grid, kernel);
  config.attrs = &together;
  config.numAttrs = 1;
  check(cudaLaunchKernelExC(&config, kernel, arguments), "launching a kernel");
}

bool fits_one_cluster(Cuda& worker, const Grid& grid, const void* kernel) {
  const auto [known, is_new] = worker.largest_clusters_.try_emplace(kernel, 0);
  if (is_new) {
    const char* const doing = "asking about clusters";
    cudaFuncAttributes compiled{};
    check(cudaFuncGetAttributes(&compiled, kernel), doing);
    if (compiled.ptxVersion < 90) return false;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1), doing);
    const cudaLaunchConfig_t config = worker.configure(grid, kernel);
    check(cudaOccupancyMaxPotentialClusterSize(&known->second, kernel, &config), doing);
  }
  return static_cast<int>(grid.blocks.x * grid.blocks.y * grid.blocks.z) <= known->second;
}

int resident_clusters(Cuda& worker, const Grid& grid, const void* kernel) {
  const auto [known, is_new] =
      worker.resident_clusters_.try_emplace({kernel, grid.threads.x, grid.cluster}, 0);
  Grid one = grid;
  one.blocks = grid.cluster;
  if (!is_new || !fits_one_cluster(worker, one, kernel)) return known->second;
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeClusterDimension;
  together.val.clusterDim = {grid.cluster, 1, 1};
  cudaLaunchConfig_t config = worker.configure(one, kernel);
  config.attrs = &together;
  config.numAttrs = 1;
  check(cudaOccupancyMaxActiveClusters(&known->second, kernel, &config), "asking about clusters");
  return known->second;
}

void* Cuda::solver_workspace(std::size_t bytes) {
  if (bytes > workspace_bytes_) {
    workspace_bytes_ = 0;
    check(cudaFree(std::exchange(workspace_, nullptr)), "freeing cuSOLVER's workspace");
    check(cudaMalloc(&workspace_, bytes), "allocating cuSOLVER's workspace");
    workspace_bytes_ = bytes;
  }
  return workspace_;
}

void* Cuda::solver_host_workspace(std::size_t bytes) {
  if (bytes > host_workspace_.size()) host_workspace_.resize(bytes);
  return host_workspace_.data();
}

void* allocate_scratch(Cuda& worker, Index bytes) {
  if (worker.scratch_used_ + bytes > worker.scratch_.rows)
    throw Error("internal error: a task used more scratch than it declared");
  return worker.scratch_.data + std::exchange(worker.scratch_used_, worker.scratch_used_ + bytes);
}

Index scratch_mark(const Cuda& worker) { return worker.scratch_used_; }

void reuse_scratch(Cuda& worker, Index mark) { worker.scratch_used_ = mark; }

void fetch(Cuda& worker, const void* from, void* to, Index bytes) {
  const char* const doing = "reading a result";
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, worker.stream()), doing);
  check(cudaStreamSynchronize(worker.stream()), doing);
}

void copy_bytes(cudaStream_t stream, Tile<std::byte> from, Tile<std::byte> to) {
  const char* const doing = "copying a matrix";
  if (from.ld == from.rows && to.ld == to.rows) {
    check(cudaMemcpyAsync(to.data, from.data, to.rows * to.cols, cudaMemcpyDefault, stream), doing);
  } else if (from.ld <= INT_MAX && to.ld <= INT_MAX) {  // the largest pitch that CUDA takes
    check(cudaMemcpy2DAsync(to.data, to.ld, from.data, from.ld, to.rows, to.cols, cudaMemcpyDefault, stream),
          doing);
  } else {
    for (Index j = 0; j < to.cols; ++j) {
      check(cudaMemcpyAsync(&to(0, j), &from(0, j), to.rows, cudaMemcpyDefault, stream), doing);
    }
  }
}

void copy_bytes(Cuda& worker, Tile<std::byte> from, Tile<std::byte> to) {
  copy_bytes(worker.stream(), from, to);
}

}  // namespace tegula::kernels
