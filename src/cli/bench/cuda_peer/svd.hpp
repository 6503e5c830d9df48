// cuSOLVER's two singular value decompositions.
#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "src/cli/bench/cuda_peer/libraries.hpp"

namespace tegula::cli::vendor {

/// The decomposition of a tall or square matrix in device memory. U is as large as A, and V is square.
template <Scalar T>
struct SvdJob {
  MatrixView<T> a;
  Real<T>* s;
  T* u;
  T* v;
  bool vectors;
};

template <Scalar T>
PeerCall gesvd(const Libraries& cuda, const SvdJob<T>& job) {
  const auto call = [=](auto routine, auto... rest) {
    const signed char wanted = job.vectors ? 'S' : 'N';
    const Index m = job.a.rows();
    const Index n = job.a.cols();
    return routine(cuda.solver.get(), cuda.params.get(), wanted, wanted, m, n, type<T>, job.a.data(), m,
                   real_type<T>, job.s, type<T>, job.u, m, type<T>, job.v, n, type<T>, rest...);
  };
  return with_workspace(call, cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, "cusolverDnXgesvd");
}

template <Scalar T>
PeerCall gesvdp(const Libraries& cuda, const SvdJob<T>& job) {
  const auto call = [=](auto routine, auto... rest) {
    const int thin = 1;
    const Index m = job.a.rows();
    const Index n = job.a.cols();
    return routine(cuda.solver.get(), cuda.params.get(),
                   job.vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, thin, m, n, type<T>,
                   job.a.data(), m, real_type<T>, job.s, type<T>, job.u, m, type<T>, job.v, n, type<T>,
                   rest...);
  };
  const auto routine = [perturbation = std::make_shared<double>()](auto... arguments) {
    return cusolverDnXgesvdp(arguments..., perturbation.get());
  };
  return with_workspace(call, cusolverDnXgesvdp_bufferSize, routine, "cusolverDnXgesvdp");
}

/// gesvd takes no wide matrix, so that goes through its adjoint, whose U and V are A's V and U.
template <Scalar T>
PeerCall svd(const Libraries& cuda, SvdRoutine routine, MatrixView<T> a, std::span<Real<T>> s,
             MatrixView<T> u, MatrixView<T> vh) {
  if (s.empty()) return [] { return 0; };
  const Index k = std::ssize(s);
  const Index longer = std::max(a.rows(), a.cols());
  const bool wide = a.rows() < a.cols();
  const bool vectors = u.cols() > 0;
  const bool polar = routine == SvdRoutine::gesvdp;
  const Mirror<T> on_a(a, cuda.memory);
  const Mirror<Real<T>> on_s(s);
  const Mirror<T> on_u(u, cuda.memory);
  const Mirror<T> on_vh(vh, cuda.memory);

  // gesvd gives the tall matrix's Vᴴ, and gesvdp its V. A factor goes straight to its place unless that
  // holds its adjoint. gesvdp gets room for vectors even if none is wanted.
  const bool turns_long = vectors && wide;
  const bool turns_square = vectors && polar != wide;
  const Index spare = polar && !vectors ? k : 0;
  const Scratch<T> turned(wide ? longer : 0, k);
  const Scratch<T> long_side(longer, turns_long ? k : spare);
  const Scratch<T> square_side(k, turns_square ? k : spare);
  T* const square_place = wide ? on_u.data() : on_vh.data();
  const SvdJob<T> job{wide ? turned.view() : MatrixView<T>(on_a.data(), longer, k), on_s.data(),
                      vectors && !turns_long ? on_u.data() : long_side.view().data(),
                      vectors && !turns_square ? square_place : square_side.view().data(), vectors};
  const PeerCall decompose = polar ? gesvdp<T>(cuda, job) : gesvd<T>(cuda, job);
  return [=] {
    on_a.upload();
    if (wide) copy_adjoint<T>(cuda, {on_a.data(), k, longer}, turned.view());
    const Index info = decompose();
    if (turns_long) copy_adjoint<T>(cuda, long_side.view(), {on_vh.data(), k, longer});
    if (turns_square) copy_adjoint<T>(cuda, square_side.view(), {square_place, k, k});
    on_s.download();
    on_u.download();
    on_vh.download();
    gpu::synchronize();
    return info;
  };
}

}  // namespace tegula::cli::vendor
