#include <algorithm>
#include <complex>
#include <limits>
#include <vector>

#include "src/cli/bench/device_arrays.hpp"
#include "src/cli/bench/gpu.hpp"
#include "src/cli/bench/peer.hpp"
#include "src/cli/support/numbers.hpp"

#if TEGULA_WITH_CUDA
#include <cublas_v2.h>
#include <cusolverDn.h>
#endif

namespace tegula::cli {

#if TEGULA_WITH_CUDA
namespace {

using gpu::Mirror;
using gpu::Scratch;
using gpu::Workspace;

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

template <Scalar T>
class CudaPeer : public Peer<T> {
 public:
  CudaPeer(Memory memory, SvdRoutine svd) : memory_(memory), svd_(svd) {}

  std::string name() const override { return name_; }

  PeerCall gemm(MatrixView<T> a, MatrixView<T> b, MatrixView<T> c) override {
    name_ = "cuBLAS";
    start_blas();
    const Mirror<T> on_a(a, memory_);
    const Mirror<T> on_b(b, memory_);
    const Mirror<T> on_c(c, memory_);
    return [=, this] {
      alignas(16) const T alpha = -1;  // CUDA's complex types are aligned more strictly than std::complex.
      alignas(16) const T beta = 1;
      on_a.upload();
      on_b.upload();
      on_c.upload();
      check(cublasGemmEx_64(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, c.rows(), c.cols(), a.cols(), &alpha,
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
    const Mirror<Index> on_pivots(pivots);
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

  PeerCall tridiagonal(MatrixView<T> a, std::span<Real<T>> d, std::span<Real<T>> e, std::span<T> tau,
                       bool with_q) override {
    start_solver();
    if (a.rows() == 0) return [] { return 0; };
    const auto n = static_cast<int>(a.rows());
    const Mirror<T> on_a(a, memory_);
    const Mirror<Real<T>> on_d(d);
    const Mirror<Real<T>> on_e(e);
    const Mirror<T> on_tau(tau);
    const auto call = [=, this](auto routine, auto... rest) {
      return routine(solver_.get(), CUBLAS_FILL_MODE_LOWER, n, native(on_a.data()), n, on_d.data(),
                     on_e.data(), native(on_tau.data()), rest...);
    };
    int entries = 0;
    check(call(pick<T>(cusolverDnSsytrd_bufferSize, cusolverDnDsytrd_bufferSize, cusolverDnChetrd_bufferSize,
                       cusolverDnZhetrd_bufferSize),
               &entries),
          "cusolverDn?hetrd_bufferSize");
    const Workspace work = workspace_of(entries);
    return [=] {
      on_a.upload();
      check(call(pick<T>(cusolverDnSsytrd, cusolverDnDsytrd, cusolverDnChetrd, cusolverDnZhetrd),
                 native(work.device.get()), entries, work.info.get()),
            "cusolverDn?hetrd");
      const int info = work.read_info();
      on_d.download();
      on_e.download();
      if (with_q) {
        on_a.download();
        on_tau.download();
      }
      gpu::synchronize();
      return info;
    };
  }

  PeerCall eigen(MatrixView<T> a, MatrixView<T> b, std::span<Real<T>> w, bool vectors,
                 IndexRange wanted) override {
    start_solver();
    if (a.rows() == 0) return [] { return 0; };
    const Mirror<T> on_a(a, memory_);
    const Mirror<T> on_b(b, memory_);
    const Mirror<Real<T>> on_w(w);
    const Job job{vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
                  a.rows(),
                  wanted,
                  on_a.data(),
                  on_b.data(),
                  on_w.data()};
    const PeerCall solve = b.cols() == 0 ? standard(job) : generalized(job);
    return [=] {
      on_a.upload();
      on_b.upload();
      const Index info = solve();
      if (vectors) on_a.download_first(a.rows() * (wanted.end - wanted.begin));
      on_b.download();
      on_w.download();
      gpu::synchronize();
      return info;
    };
  }

  PeerCall qr(MatrixView<T> a, std::span<T> tau) override {
    start_solver();
    if (tau.empty()) return [] { return 0; };
    const Mirror<T> on_a(a, memory_);
    const Mirror<T> on_tau(tau);
    const PeerCall factor = geqrf({on_a.data(), a.rows(), a.cols()}, on_tau.data());
    return [=] {
      on_a.upload();
      const Index info = factor();
      on_a.download();
      on_tau.download();
      gpu::synchronize();
      return info;
    };
  }

  /// cuSOLVER has no LQ factorization, so a wide A goes through the QR of its adjoint.
  PeerCall least_squares(MatrixView<T> a, MatrixView<T> b) override {
    start_solver();
    start_blas();
    const Index k = std::min(a.rows(), a.cols());
    if (k == 0) return [] { return 0; };
    const bool wide = a.rows() < a.cols();
    const Mirror<T> on_a(a, memory_);
    const Mirror<T> on_b(b, memory_);
    const MatrixView<T> given(on_a.data(), a.rows(), a.cols());
    const MatrixView<T> x(on_b.data(), b.rows(), b.cols());
    const Scratch<T> turned(wide ? a.cols() : 0, k);
    const Scratch<T> tau(k, 1);
    const MatrixView<T> tall = wide ? turned.view() : given;
    const PeerCall factor = geqrf(tall, tau.view().data());
    const PeerCall apply_q = unmqr(wide ? CUBLAS_OP_N : adjoint_op, tall, tau.view().data(), x);
    const std::vector<T> zeros(wide ? x.rows() - k : 0);
    return [=, this, owners = std::pair(turned, tau)]() -> Index {
      on_a.upload();
      on_b.upload();
      if (wide) copy_adjoint(given, tall);
      if (const Index info = factor(); info != 0) return info;
      if (wide) {
        solve_upper(adjoint_op, tall, x);
        for (Index j = 0; j < x.cols(); ++j) gpu::copy(&x(k, j), zeros.data(), sizeof(T) * zeros.size());
      }
      if (const Index info = apply_q(); info != 0) return info;
      if (wide) {
        copy_adjoint(tall, given);
      } else {
        solve_upper(CUBLAS_OP_N, tall, x);
      }
      on_a.download();
      on_b.download();
      gpu::synchronize();
      return 0;
    };
  }

  /// gesvd takes no wide matrix, so that goes through its adjoint, whose U and V are A's V and U.
  PeerCall svd(MatrixView<T> a, std::span<Real<T>> s, MatrixView<T> u, MatrixView<T> vh) override {
    start_solver();
    start_blas();
    if (s.empty()) return [] { return 0; };
    const Index k = std::ssize(s);
    const Index longer = std::max(a.rows(), a.cols());
    const bool wide = a.rows() < a.cols();
    const bool vectors = u.cols() > 0;
    const bool polar = svd_ == SvdRoutine::gesvdp;
    const Mirror<T> on_a(a, memory_);
    const Mirror<Real<T>> on_s(s);
    const Mirror<T> on_u(u, memory_);
    const Mirror<T> on_vh(vh, memory_);

    // gesvd gives the tall matrix's Vᴴ, and gesvdp its V. A factor goes straight to its place unless that
    // holds its adjoint. gesvdp gets room for vectors even if none is wanted.
    const bool turns_long = vectors && wide;
    const bool turns_square = vectors && polar != wide;
    const Index spare = polar && !vectors ? k : 0;
    const Scratch<T> turned(wide ? longer : 0, k);
    const Scratch<T> long_side(longer, turns_long ? k : spare);
    const Scratch<T> square_side(k, turns_square ? k : spare);
    T* const square_place = wide ? on_u.data() : on_vh.data();
    const SvdJob job{wide ? turned.view() : MatrixView<T>(on_a.data(), longer, k), on_s.data(),
                     vectors && !turns_long ? on_u.data() : long_side.view().data(),
                     vectors && !turns_square ? square_place : square_side.view().data(), vectors};
    const PeerCall decompose = polar ? gesvdp(job) : gesvd(job);
    return [=, this] {
      on_a.upload();
      if (wide) copy_adjoint({on_a.data(), k, longer}, turned.view());
      const Index info = decompose();
      if (turns_long) copy_adjoint(long_side.view(), {on_vh.data(), k, longer});
      if (turns_square) copy_adjoint(square_side.view(), {square_place, k, k});
      on_s.download();
      on_u.download();
      on_vh.download();
      gpu::synchronize();
      return info;
    };
  }

 private:
  static constexpr bool is_double = std::same_as<Real<T>, double>;
  static constexpr cudaDataType type =
      is_complex<T> ? (is_double ? CUDA_C_64F : CUDA_C_32F) : (is_double ? CUDA_R_64F : CUDA_R_32F);
  static constexpr cudaDataType real_type = is_double ? CUDA_R_64F : CUDA_R_32F;
  static constexpr cublasOperation_t adjoint_op = is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
  using Native =
      std::conditional_t<is_complex<T>, std::conditional_t<is_double, cuDoubleComplex, cuComplex>, T>;

  /// An eigenproblem in device memory.
  struct Job {
    cusolverEigMode_t mode;
    Index n;
    IndexRange wanted;
    T* a;
    T* b;
    Real<T>* w;

    bool all() const { return wanted.end - wanted.begin == n; }
  };

  /// The decomposition of a tall or square matrix in device memory. U is as large as A, and V is square.
  struct SvdJob {
    MatrixView<T> a;
    Real<T>* s;
    T* u;
    T* v;
    bool vectors;
  };

  static Native* native(void* array) { return static_cast<Native*>(array); }

  /// For the routines that have no 64-bit form.
  static Workspace workspace_of(int entries) {
    if (entries < 0) throw DeviceError("the workspace is too large for cuSOLVER's integers");
    Workspace work;
    work.device_bytes = sizeof(T) * static_cast<std::size_t>(entries);
    work.reserve();
    return work;
  }

  PeerCall standard(const Job& job) {
    const auto all = [job, this](auto routine, auto... rest) {
      return routine(solver_.get(), params_.get(), job.mode, CUBLAS_FILL_MODE_LOWER, job.n, type, job.a,
                     job.n, real_type, job.w, type, rest...);
    };
    const auto some = [job, this](auto routine, auto... rest) {
      alignas(16) T no_bound = 0;
      std::int64_t found = 0;
      const cusolverStatus_t status =
          routine(solver_.get(), params_.get(), job.mode, CUSOLVER_EIG_RANGE_I, CUBLAS_FILL_MODE_LOWER, job.n,
                  type, job.a, job.n, &no_bound, &no_bound, job.wanted.begin + 1, job.wanted.end, &found,
                  real_type, job.w, type, rest...);
      gpu::synchronize();  // The call may still write to `found`.
      return status;
    };
    Workspace work;
    check(job.all() ? all(cusolverDnXsyevd_bufferSize, &work.device_bytes, &work.host_bytes)
                    : some(cusolverDnXsyevdx_bufferSize, &work.device_bytes, &work.host_bytes),
          "cusolverDnXsyevd(x)_bufferSize");
    work.reserve();
    return [=]() mutable {
      const auto solve = [&](const auto& call, auto routine) {
        return call(routine, work.device.get(), work.device_bytes, work.host.data(), work.host_bytes,
                    work.info.get());
      };
      check(job.all() ? solve(all, cusolverDnXsyevd) : solve(some, cusolverDnXsyevdx), "cusolverDnXsyevd(x)");
      return work.read_info();
    };
  }

  PeerCall generalized(const Job& job) {
    const auto n = static_cast<int>(job.n);
    const auto all = [job, n, this](auto routine, auto... rest) {
      return routine(solver_.get(), CUSOLVER_EIG_TYPE_1, job.mode, CUBLAS_FILL_MODE_LOWER, n, native(job.a),
                     n, native(job.b), n, job.w, rest...);
    };
    const auto some = [job, n, this](auto routine, auto... rest) {
      const Real<T> no_bound = 0;
      int found = 0;
      const cusolverStatus_t status = routine(
          solver_.get(), CUSOLVER_EIG_TYPE_1, job.mode, CUSOLVER_EIG_RANGE_I, CUBLAS_FILL_MODE_LOWER, n,
          native(job.a), n, native(job.b), n, no_bound, no_bound, static_cast<int>(job.wanted.begin + 1),
          static_cast<int>(job.wanted.end), &found, job.w, rest...);
      gpu::synchronize();  // The call may still write to `found`.
      return status;
    };
    int entries = 0;
    check(job.all() ? all(pick<T>(cusolverDnSsygvd_bufferSize, cusolverDnDsygvd_bufferSize,
                                  cusolverDnChegvd_bufferSize, cusolverDnZhegvd_bufferSize),
                          &entries)
                    : some(pick<T>(cusolverDnSsygvdx_bufferSize, cusolverDnDsygvdx_bufferSize,
                                   cusolverDnChegvdx_bufferSize, cusolverDnZhegvdx_bufferSize),
                           &entries),
          "cusolverDn?hegvd(x)_bufferSize");
    const Workspace work = workspace_of(entries);
    return [=] {
      const auto solve = [&](const auto& call, auto routine) {
        return call(routine, native(work.device.get()), entries, work.info.get());
      };
      check(job.all()
                ? solve(all, pick<T>(cusolverDnSsygvd, cusolverDnDsygvd, cusolverDnChegvd, cusolverDnZhegvd))
                : solve(some,
                        pick<T>(cusolverDnSsygvdx, cusolverDnDsygvdx, cusolverDnChegvdx, cusolverDnZhegvdx)),
            "cusolverDn?hegvd(x)");
      return work.read_info();
    };
  }

  /// Binds a routine of the 64-bit interface to the workspace that `query` asks for. call(routine, rest...)
  /// passes the arguments that the two share, and then the rest.
  template <class Call, class Query, class Routine>
  static PeerCall with_workspace(Call call, Query query, Routine routine, const std::string& name) {
    Workspace work;
    check(call(query, &work.device_bytes, &work.host_bytes), name + "_bufferSize");
    work.reserve();
    return [=]() mutable {
      check(call(routine, work.device.get(), work.device_bytes, work.host.data(), work.host_bytes,
                 work.info.get()),
            name);
      return work.read_info();
    };
  }

  PeerCall geqrf(MatrixView<T> a, T* tau) {
    const auto call = [a, tau, this](auto routine, auto... rest) {
      return routine(solver_.get(), params_.get(), a.rows(), a.cols(), type, a.data(), a.ld(), type, tau,
                     type, rest...);
    };
    return with_workspace(call, cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, "cusolverDnXgeqrf");
  }

  /// C = op(Q) C, with the Q of a tall or square matrix.
  PeerCall unmqr(cublasOperation_t op, MatrixView<T> a, T* tau, MatrixView<T> c) {
    // The workspace may be as large as A, and its query does not always notice an overflow.
    if (a.rows() * a.cols() > std::numeric_limits<int>::max()) {
      throw DeviceError("the matrix is too large for the integers of cuSOLVER's ormqr");
    }
    const auto m = static_cast<int>(a.rows());
    const auto call = [=, this](auto routine, auto... rest) {
      return routine(solver_.get(), CUBLAS_SIDE_LEFT, op, m, static_cast<int>(c.cols()),
                     static_cast<int>(a.cols()), native(a.data()), m, native(tau), native(c.data()), m,
                     rest...);
    };
    int entries = 0;
    check(call(pick<T>(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize, cusolverDnCunmqr_bufferSize,
                       cusolverDnZunmqr_bufferSize),
               &entries),
          "cusolverDn?unmqr_bufferSize");
    const Workspace work = workspace_of(entries);
    return [=] {
      check(call(pick<T>(cusolverDnSormqr, cusolverDnDormqr, cusolverDnCunmqr, cusolverDnZunmqr),
                 native(work.device.get()), entries, work.info.get()),
            "cusolverDn?unmqr");
      return work.read_info();
    };
  }

  PeerCall gesvd(const SvdJob& job) {
    const auto call = [job, this](auto routine, auto... rest) {
      const signed char wanted = job.vectors ? 'S' : 'N';
      const Index m = job.a.rows();
      const Index n = job.a.cols();
      return routine(solver_.get(), params_.get(), wanted, wanted, m, n, type, job.a.data(), m, real_type,
                     job.s, type, job.u, m, type, job.v, n, type, rest...);
    };
    return with_workspace(call, cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, "cusolverDnXgesvd");
  }

  PeerCall gesvdp(const SvdJob& job) {
    const auto call = [job, this](auto routine, auto... rest) {
      const int thin = 1;
      const Index m = job.a.rows();
      const Index n = job.a.cols();
      return routine(solver_.get(), params_.get(),
                     job.vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, thin, m, n, type,
                     job.a.data(), m, real_type, job.s, type, job.u, m, type, job.v, n, type, rest...);
    };
    const auto routine = [perturbation = std::make_shared<double>()](auto... arguments) {
      return cusolverDnXgesvdp(arguments..., perturbation.get());
    };
    return with_workspace(call, cusolverDnXgesvdp_bufferSize, routine, "cusolverDnXgesvdp");
  }

  /// Overwrites the first rows of B with op(R)⁻¹ times them, where R is the upper triangle of a tall A.
  void solve_upper(cublasOperation_t op, MatrixView<T> a, MatrixView<T> b) const {
    alignas(16) T one = 1;
    check(pick<T>(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64)(
              blas_.get(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, op, CUBLAS_DIAG_NON_UNIT, a.cols(),
              b.cols(), native(&one), native(a.data()), a.ld(), native(b.data()), b.ld()),
          "cublas?trsm");
  }

  void copy_adjoint(MatrixView<T> from, MatrixView<T> to) const {
    alignas(16) T one = 1;
    alignas(16) T zero = 0;
    check(pick<T>(cublasSgeam_64, cublasDgeam_64, cublasCgeam_64, cublasZgeam_64)(
              blas_.get(), adjoint_op, CUBLAS_OP_N, to.rows(), to.cols(), native(&one), native(from.data()),
              from.ld(), native(&zero), native(to.data()), to.ld(), native(to.data()), to.ld()),
          "cublas?geam");
  }

  void start_blas() {
    if (!blas_) blas_ = make_handle(cublasCreate, cublasDestroy, "cublasCreate");
  }

  void start_solver() {
    name_ = "cuSOLVER";
    if (!solver_) solver_ = make_handle(cusolverDnCreate, cusolverDnDestroy, "cusolverDnCreate");
    if (!params_)
      params_ = make_handle(cusolverDnCreateParams, cusolverDnDestroyParams, "cusolverDnCreateParams");
  }

  Memory memory_;
  SvdRoutine svd_;
  std::string name_;
  std::shared_ptr<cublasContext> blas_;
  std::shared_ptr<cusolverDnContext> solver_;
  std::shared_ptr<cusolverDnParams> params_;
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
