#include <complex>

#include "src/cli/bench/peer.hpp"
#include "tegula/errors.hpp"

#if TEGULA_WITH_CUDA
#include "src/cli/bench/cuda_peer/eigen.hpp"
#include "src/cli/bench/cuda_peer/qr.hpp"
#include "src/cli/bench/cuda_peer/svd.hpp"
#include "src/cli/bench/cuda_peer/systems.hpp"
#endif

namespace tegula::cli {

#if TEGULA_WITH_CUDA
namespace {

template <Scalar T>
class CudaPeer : public Peer<T> {
 public:
  CudaPeer(Memory memory, SvdRoutine svd) : memory_(memory), svd_(svd) {}

  std::string name() const override { return name_; }
  std::optional<std::string> version() const override {
    return name_ == "cuBLAS" ? vendor::version(cublasGetProperty) : vendor::version(cusolverGetProperty);
  }

  PeerCall gemm(MatrixView<T> a, MatrixView<T> b, MatrixView<T> c) override {
    return vendor::gemm(start("cuBLAS"), a, b, c);
  }
  PeerCall trsv(MatrixView<T> l, MatrixView<T> b) override { return vendor::trsv(start("cuBLAS"), l, b); }
  PeerCall cholesky(MatrixView<T> a, MatrixView<T> b) override { return vendor::cholesky(start(), a, b); }
  PeerCall lu(MatrixView<T> a, std::span<Index> pivots, MatrixView<T> b) override {
    return vendor::lu(start(), a, pivots, b);
  }
  PeerCall tridiagonal(MatrixView<T> a, std::span<Real<T>> d, std::span<Real<T>> e, std::span<T> tau,
                       bool with_q) override {
    return vendor::tridiagonal(start(), a, d, e, tau, with_q);
  }
  PeerCall eigen(MatrixView<T> a, MatrixView<T> b, std::span<Real<T>> w, bool vectors,
                 IndexRange wanted) override {
    return vendor::eigen(start(), a, b, w, vectors, wanted);
  }
  PeerCall qr(MatrixView<T> a, std::span<T> tau) override { return vendor::qr(start(), a, tau); }
  PeerCall least_squares(MatrixView<T> a, MatrixView<T> b) override {
    return vendor::least_squares(start(), a, b);
  }
  PeerCall svd(MatrixView<T> a, std::span<Real<T>> s, MatrixView<T> u, MatrixView<T> vh) override {
    return vendor::svd(start(), svd_, a, s, u, vh);
  }

 private:
  vendor::Libraries start(const char* name = "cuSOLVER") {
    name_ = name;
    return {memory_};
  }

  Memory memory_;
  SvdRoutine svd_;
  std::string name_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Peer<T>> cuda_peer(Memory memory, SvdRoutine svd) {
  return std::make_unique<CudaPeer<T>>(memory, svd);
}
#else
template <Scalar T>
std::unique_ptr<Peer<T>> cuda_peer(Memory /*memory*/, SvdRoutine /*svd*/) {
  throw DeviceError("this build has no CUDA");
}
#endif

template std::unique_ptr<Peer<float>> cuda_peer(Memory, SvdRoutine);
template std::unique_ptr<Peer<double>> cuda_peer(Memory, SvdRoutine);
template std::unique_ptr<Peer<std::complex<float>>> cuda_peer(Memory, SvdRoutine);
template std::unique_ptr<Peer<std::complex<double>>> cuda_peer(Memory, SvdRoutine);

}  // namespace tegula::cli
