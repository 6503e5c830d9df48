#include <complex>
#include <vector>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/bench/peer.hpp"

#if TEGULA_WITH_CUDA
#include <cublas_v2.h>
#include <cusolverDn.h>
#endif

namespace tegula::cli {

#if TEGULA_WITH_CUDA
namespace {

/// For cuBLAS and cuSOLVER alike, zero is success.
template <class Code>
void check(Code status, const std::string& call) {
  if (static_cast<int>(status) != 0) {
    throw DeviceError(call + " failed with status " + std::to_string(static_cast<int>(status)));
  }
}

template <class Handle, class Code>
auto make_handle(Code (*create)(Handle*), Code (*destroy)(Handle), const std::string& call) {
  Handle handle = nullptr;
  check(create(&handle), call);
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, destroy);
}

/// Device memory that the copies of a call share.
template <class T>
std::shared_ptr<T> allocate(std::size_t bytes) {
  auto owner =
      std::make_shared<Matrix<Index>>(static_cast<Index>(bytes / sizeof(Index)) + 1, 1, Memory::device);
  return {owner, reinterpret_cast<T*>(owner->data())};
}

/// An array as the device sees it: the array itself, or a twin of it if it lies on the host.
template <class T>
class Mirror {
 public:
  Mirror(MatrixView<T> array, Memory memory)
      : array_(array.data()), bytes_(sizeof(T) * static_cast<std::size_t>(array.rows() * array.cols())) {
    if (memory != Memory::device) twin_ = allocate<T>(bytes_);
  }

  T* data() const { return twin_ ? twin_.get() : array_; }
  void upload() const {
    if (twin_) gpu::copy(twin_.get(), array_, bytes_);
  }
  void download() const {
    if (twin_) gpu::copy(array_, twin_.get(), bytes_);
  }

 private:
  T* array_;
  std::size_t bytes_;
  std::shared_ptr<T> twin_;
};

struct Workspace {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  std::shared_ptr<char> device;
  std::vector<char> host;
  std::shared_ptr<int> info;

  void reserve() {
    device = allocate<char>(device_bytes);
    host.resize(host_bytes);
    info = allocate<int>(sizeof(int));
  }

  /// Waits for the work before it, since all runs on the default stream.
  int read_info() const {
    int value = 0;
    gpu::copy(&value, info.get(), sizeof value);
    return value;
  }
};

template <Scalar T>
class CudaPeer : public Peer<T> {
 public:
  explicit CudaPeer(Memory memory) : memory_(memory) {}

  std::string name() const override { return name_; }

  PeerCall gemm(MatrixView<T> a, MatrixView<T> b, MatrixView<T> c) override {
    name_ = "cuBLAS";
    const auto blas = make_handle(cublasCreate, cublasDestroy, "cublasCreate");
    const Mirror<T> on_a(a, memory_);
    const Mirror<T> on_b(b, memory_);
    const Mirror<T> on_c(c, memory_);
    return [=] {
      alignas(16) const T alpha = -1;  // CUDA's complex types are aligned more strictly than std::complex.
      alignas(16) const T beta = 1;
      on_a.upload();
      on_b.upload();
      on_c.upload();
      check(cublasGemmEx_64(blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, c.rows(), c.cols(), a.cols(), &alpha,
                            on_a.data(), type, a.ld(), on_b.data(), type, b.ld(), &beta, on_c.data(), type,
                            c.ld(), is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
            "cublasGemmEx");
      on_c.download();
      gpu::synchronize();
      return 0;
    };
  }

  PeerCall cholesky(MatrixView<T> a, MatrixView<T> b) override {
    start_solver();
    const Mirror<T> on_a(a, memory_);
    const Mirror<T> on_b(b, memory_);
    Workspace work;
    check(cusolverDnXpotrf_bufferSize(solver_.get(), params_.get(), CUBLAS_FILL_MODE_LOWER, a.rows(), type,
                                      on_a.data(), a.ld(), type, &work.device_bytes, &work.host_bytes),
          "cusolverDnXpotrf_bufferSize");
    work.reserve();
    return [=, this]() mutable {
      on_a.upload();
      on_b.upload();
      check(cusolverDnXpotrf(solver_.get(), params_.get(), CUBLAS_FILL_MODE_LOWER, a.rows(), type,
                             on_a.data(), a.ld(), type, work.device.get(), work.device_bytes,
                             work.host.data(), work.host_bytes, work.info.get()),
            "cusolverDnXpotrf");
      int info = work.read_info();
      if (info == 0 && b.cols() > 0) {
        check(cusolverDnXpotrs(solver_.get(), params_.get(), CUBLAS_FILL_MODE_LOWER, a.rows(), b.cols(), type,
                               on_a.data(), a.ld(), type, on_b.data(), b.ld(), work.info.get()),
              "cusolverDnXpotrs");
        info = work.read_info();
      }
      on_a.download();
      on_b.download();
      gpu::synchronize();
      return info;
    };
  }

  PeerCall lu(MatrixView<T> a, std::span<Index> pivots, MatrixView<T> b) override {
    start_solver();
    const Mirror<T> on_a(a, memory_);
    const Mirror<T> on_b(b, memory_);
    const Mirror<Index> on_pivots({pivots.data(), std::ssize(pivots), 1}, Memory::pageable);
    Workspace work;
    check(cusolverDnXgetrf_bufferSize(solver_.get(), params_.get(), a.rows(), a.cols(), type, on_a.data(),
                                      a.ld(), type, &work.device_bytes, &work.host_bytes),
          "cusolverDnXgetrf_bufferSize");
    work.reserve();
    return [=, this]() mutable {
      on_a.upload();
      on_b.upload();
      check(cusolverDnXgetrf(solver_.get(), params_.get(), a.rows(), a.cols(), type, on_a.data(), a.ld(),
                             on_pivots.data(), type, work.device.get(), work.device_bytes, work.host.data(),
                             work.host_bytes, work.info.get()),
            "cusolverDnXgetrf");
      int info = work.read_info();
      if (info == 0 && b.cols() > 0) {
        check(
            cusolverDnXgetrs(solver_.get(), params_.get(), CUBLAS_OP_N, a.rows(), b.cols(), type, on_a.data(),
                             a.ld(), on_pivots.data(), type, on_b.data(), b.ld(), work.info.get()),
            "cusolverDnXgetrs");
        info = work.read_info();
      }
      on_a.download();
      on_b.download();
      on_pivots.download();
      gpu::synchronize();
      return info;
    };
  }

 private:
  static constexpr bool is_double = std::same_as<Real<T>, double>;
  static constexpr cudaDataType type =
      is_complex<T> ? (is_double ? CUDA_C_64F : CUDA_C_32F) : (is_double ? CUDA_R_64F : CUDA_R_32F);

  void start_solver() {
    name_ = "cuSOLVER";
    if (!solver_) solver_ = make_handle(cusolverDnCreate, cusolverDnDestroy, "cusolverDnCreate");
    if (!params_)
      params_ = make_handle(cusolverDnCreateParams, cusolverDnDestroyParams, "cusolverDnCreateParams");
  }

  Memory memory_;
  std::string name_;
  std::shared_ptr<cusolverDnContext> solver_;
  std::shared_ptr<cusolverDnParams> params_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Peer<T>> cuda_peer(Memory memory) {
  return std::make_unique<CudaPeer<T>>(memory);
}
#else
template <Scalar T>
std::unique_ptr<Peer<T>> cuda_peer(Memory /*memory*/) {
  throw DeviceError("this build has no CUDA");
}
#endif

template std::unique_ptr<Peer<float>> cuda_peer(Memory);
template std::unique_ptr<Peer<double>> cuda_peer(Memory);
template std::unique_ptr<Peer<std::complex<float>>> cuda_peer(Memory);
template std::unique_ptr<Peer<std::complex<double>>> cuda_peer(Memory);

}  // namespace tegula::cli
