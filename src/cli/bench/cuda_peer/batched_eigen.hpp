// cuSOLVER's batched eigensolvers. They are newer than some toolkits, so they are found at run time.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "src/cli/bench/cuda_peer/stacks.hpp"

namespace tegula::cli::vendor {

template <class... Rest>
using SyevBatched = cusolverStatus_t (*)(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                                         cublasFillMode_t, std::int64_t n, cudaDataType, void* a,
                                         std::int64_t lda, cudaDataType, void* w, cudaDataType compute_type,
                                         Rest...);

template <class... Rest>
using SygvBatched = cusolverStatus_t (*)(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigType_t,
                                         cusolverEigMode_t, cublasFillMode_t, std::int64_t n, cudaDataType,
                                         void* a, std::int64_t lda, std::int64_t stride_a, cudaDataType,
                                         void* b, std::int64_t ldb, std::int64_t stride_b, cudaDataType,
                                         void* w, std::int64_t stride_w, cudaDataType compute_type,
                                         std::int64_t count, Rest...);

inline const char* batched_eigensolver(bool generalized) {
  return generalized ? "cusolverDnXsygvStridedBatched" : "cusolverDnXsyevBatched";
}

/// Null if the cuSOLVER that is loaded lacks it.
inline void* find_symbol(const std::string& name) { return dlsym(RTLD_DEFAULT, name.c_str()); }

/// A stack of eigenproblems in device memory. `b` is null for standard ones.
template <Scalar T>
struct EigenBatch {
  Libraries cuda;
  cusolverEigMode_t mode;
  Index n;
  T* a;
  T* b;
  Real<T>* w;
  const char* name = batched_eigensolver(b != nullptr);
  void* routine = find_symbol(name);
  void* query = find_symbol(name + std::string("_bufferSize"));

  /// Calls the routine or its query for `count` members from `first` on. The rest are of the workspace.
  template <class... Rest>
  cusolverStatus_t call(void* function, Index first, Index count, Rest... rest) const {
    if (b == nullptr) {
      return reinterpret_cast<SyevBatched<Rest..., std::int64_t>>(function)(
          cuda.solver.get(), cuda.params.get(), mode, CUBLAS_FILL_MODE_LOWER, n, type<T>, a + first * n * n,
          n, real_type<T>, w + first * n, type<T>, rest..., count);
    }
    return reinterpret_cast<SygvBatched<Rest...>>(function)(
        cuda.solver.get(), cuda.params.get(), CUSOLVER_EIG_TYPE_1, mode, CUBLAS_FILL_MODE_LOWER, n, type<T>,
        a + first * n * n, n, n * n, type<T>, b + first * n * n, n, n * n, real_type<T>, w + first * n, n,
        type<T>, count, rest...);
  }

  /// How many of `count` members one call can take, and its workspace. cuSOLVER counts entries in 32 bits,
  /// and its workspace can be far larger than the matrices.
  Index largest_part(Index count, Workspace& work) const {
    for (Index part = std::clamp<Index>(std::numeric_limits<int>::max() / (n * n), 1, count);;
         part = (part + 1) / 2) {
      const cusolverStatus_t status = call(query, 0, part, &work.device_bytes, &work.host_bytes);
      if (part == 1) check(status, name + std::string("_bufferSize"));
      if (part == 1 || (status == CUSOLVER_STATUS_SUCCESS && work.device_bytes < gpu::free_bytes() / 4 * 3))
        return part;
    }
  }
};

/// All eigenpairs, since these routines know no subset. No matrix may be empty.
template <Scalar T>
PeerCall batched_eigen(const Libraries& cuda, const StackView<T>& a, const StackView<T>& b,
                       const StackView<Real<T>>& w, bool vectors) {
  const Index count = a.count();
  const Batch<T> on_a(a, cuda.memory);
  const Batch<T> on_b(b, cuda.memory);
  const Batch<Real<T>> on_w(w, cuda.memory);
  const Integers infos(count);
  const EigenBatch<T> batch{cuda,
                            vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
                            a.first().rows(),
                            on_a.data(),
                            b.first().cols() > 0 ? on_b.data() : nullptr,
                            on_w.data()};
  Workspace work;
  const Index part = batch.largest_part(count, work);
  work.reserve();
  return [=]() mutable {
    on_a.upload();
    on_b.upload();
    for (Index first = 0; first < count; first += part) {
      check(batch.call(batch.routine, first, std::min(part, count - first),
                       static_cast<void*>(work.device.get()), work.device_bytes,
                       static_cast<void*>(work.host.data()), work.host_bytes, infos.data() + first),
            batch.name);
    }
    if (vectors) on_a.download();
    on_b.download();
    on_w.download();
    return infos.first_failure();
  };
}

/// Moves each member's entries from number `first` on to its front.
template <class Entry>
void drop_first_entries(const StackView<Entry>& stack, Index first) {
  if (first == 0) return;
  std::vector<Entry> all(stack.stride() * stack.count());
  const std::size_t bytes = sizeof(Entry) * (all.size() - first);
  gpu::copy(all.data(), stack.first().data() + first, bytes);
  gpu::copy(stack.first().data(), all.data(), bytes);
}

}  // namespace tegula::cli::vendor
