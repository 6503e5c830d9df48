// cuSOLVER's tridiagonal reduction and eigensolvers.
#pragma once

#include <cstdint>
#include <span>

#include "src/cli/bench/cuda_peer/libraries.hpp"

namespace tegula::cli::vendor {

template <Scalar T>
PeerCall tridiagonal(const Libraries& cuda, MatrixView<T> a, std::span<Real<T>> d, std::span<Real<T>> e,
                     std::span<T> tau, bool with_q) {
  if (a.rows() == 0) return [] { return 0; };
  const auto n = static_cast<int>(a.rows());
  const Mirror<T> on_a(a, cuda.memory);
  const Mirror<Real<T>> on_d(d);
  const Mirror<Real<T>> on_e(e);
  const Mirror<T> on_tau(tau);
  const auto call = [=](auto routine, auto... rest) {
    return routine(cuda.solver.get(), CUBLAS_FILL_MODE_LOWER, n, native(on_a.data()), n, on_d.data(),
                   on_e.data(), native(on_tau.data()), rest...);
  };
  const PeerCall reduce = with_entries<T>(
      call,
      pick<T>(cusolverDnSsytrd_bufferSize, cusolverDnDsytrd_bufferSize, cusolverDnChetrd_bufferSize,
              cusolverDnZhetrd_bufferSize),
      pick<T>(cusolverDnSsytrd, cusolverDnDsytrd, cusolverDnChetrd, cusolverDnZhetrd), "cusolverDn?hetrd");
  return [=] {
    on_a.upload();
    const Index info = reduce();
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

/// An eigenproblem in device memory.
template <Scalar T>
struct EigenJob {
  cusolverEigMode_t mode;
  Index n;
  IndexRange wanted;
  T* a;
  T* b;
  Real<T>* w;

  bool all() const { return wanted.end - wanted.begin == n; }
};

template <Scalar T>
PeerCall standard(const Libraries& cuda, const EigenJob<T>& job) {
  const auto all = [=](auto routine, auto... rest) {
    return routine(cuda.solver.get(), cuda.params.get(), job.mode, CUBLAS_FILL_MODE_LOWER, job.n, type<T>,
                   job.a, job.n, real_type<T>, job.w, type<T>, rest...);
  };
  const auto some = [=](auto routine, auto... rest) {
    alignas(16) T no_bound = 0;
    std::int64_t found = 0;
    const cusolverStatus_t status =
        routine(cuda.solver.get(), cuda.params.get(), job.mode, CUSOLVER_EIG_RANGE_I, CUBLAS_FILL_MODE_LOWER,
                job.n, type<T>, job.a, job.n, &no_bound, &no_bound, job.wanted.begin + 1, job.wanted.end,
                &found, real_type<T>, job.w, type<T>, rest...);
    gpu::synchronize();  // The call may still write to `found`.
    return status;
  };
  const std::string name = "cusolverDnXsyevd(x)";
  if (job.all()) return with_workspace(all, cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, name);
  return with_workspace(some, cusolverDnXsyevdx_bufferSize, cusolverDnXsyevdx, name);
}

template <Scalar T>
PeerCall generalized(const Libraries& cuda, const EigenJob<T>& job) {
  const auto n = static_cast<int>(job.n);
  const auto all = [=](auto routine, auto... rest) {
    return routine(cuda.solver.get(), CUSOLVER_EIG_TYPE_1, job.mode, CUBLAS_FILL_MODE_LOWER, n, native(job.a),
                   n, native(job.b), n, job.w, rest...);
  };
  const auto some = [=](auto routine, auto... rest) {
    const Real<T> no_bound = 0;
    int found = 0;
    const cusolverStatus_t status = routine(
        cuda.solver.get(), CUSOLVER_EIG_TYPE_1, job.mode, CUSOLVER_EIG_RANGE_I, CUBLAS_FILL_MODE_LOWER, n,
        native(job.a), n, native(job.b), n, no_bound, no_bound, static_cast<int>(job.wanted.begin + 1),
        static_cast<int>(job.wanted.end), &found, job.w, rest...);
    gpu::synchronize();  // The call may still write to `found`.
    return status;
  };
  if (job.all()) {
    return with_entries<T>(all,
                           pick<T>(cusolverDnSsygvd_bufferSize, cusolverDnDsygvd_bufferSize,
                                   cusolverDnChegvd_bufferSize, cusolverDnZhegvd_bufferSize),
                           pick<T>(cusolverDnSsygvd, cusolverDnDsygvd, cusolverDnChegvd, cusolverDnZhegvd),
                           "cusolverDn?hegvd(x)");
  }
  return with_entries<T>(some,
                         pick<T>(cusolverDnSsygvdx_bufferSize, cusolverDnDsygvdx_bufferSize,
                                 cusolverDnChegvdx_bufferSize, cusolverDnZhegvdx_bufferSize),
                         pick<T>(cusolverDnSsygvdx, cusolverDnDsygvdx, cusolverDnChegvdx, cusolverDnZhegvdx),
                         "cusolverDn?hegvd(x)");
}

template <Scalar T>
PeerCall eigen(const Libraries& cuda, MatrixView<T> a, MatrixView<T> b, std::span<Real<T>> w, bool vectors,
               IndexRange wanted) {
  if (a.rows() == 0) return [] { return 0; };
  const Mirror<T> on_a(a, cuda.memory);
  const Mirror<T> on_b(b, cuda.memory);
  const Mirror<Real<T>> on_w(w);
  const EigenJob<T> job{vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
                        a.rows(),
                        wanted,
                        on_a.data(),
                        on_b.data(),
                        on_w.data()};
  const PeerCall solve = b.cols() == 0 ? standard<T>(cuda, job) : generalized<T>(cuda, job);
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

}  // namespace tegula::cli::vendor
