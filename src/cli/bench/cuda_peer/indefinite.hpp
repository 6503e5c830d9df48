// cuSOLVER's sytrf, which has only 32-bit integers.
#pragma once

#include <algorithm>
#include <span>

#include "src/cli/bench/cuda_peer/stacks.hpp"

namespace tegula::cli::vendor {

template <Scalar T>
PeerCall indefinite(const Libraries& cuda, MatrixView<T> a, std::span<Index> pivots) {
  const Mirror<T> on_a(a, cuda.memory);
  const Integers narrow_pivots(std::max<Index>(a.rows(), 1));
  const auto n = static_cast<int>(a.rows());
  const auto ld = static_cast<int>(a.ld());
  int entries = 0;
  check(pick<T>(cusolverDnSsytrf_bufferSize, cusolverDnDsytrf_bufferSize, cusolverDnCsytrf_bufferSize,
                cusolverDnZsytrf_bufferSize)(cuda.solver.get(), n, native(on_a.data()), ld, &entries),
        "cusolverDn?sytrf_bufferSize");
  if (entries < 0) throw DeviceError("the workspace is too large for cuSOLVER's integers");
  Workspace work;
  work.device_bytes = sizeof(T) * static_cast<std::size_t>(entries);
  work.reserve();
  return [=] {
    on_a.upload();
    check(pick<T>(cusolverDnSsytrf, cusolverDnDsytrf, cusolverDnCsytrf, cusolverDnZsytrf)(
              cuda.solver.get(), CUBLAS_FILL_MODE_LOWER, n, native(on_a.data()), ld, narrow_pivots.data(),
              native(reinterpret_cast<T*>(work.device.get())), entries, work.info.get()),
          "cusolverDn?sytrf");
    const int info = work.read_info();
    on_a.download();
    std::copy_n(narrow_pivots.read().begin(), n, pivots.begin());
    gpu::synchronize();
    return info;
  };
}

}  // namespace tegula::cli::vendor
