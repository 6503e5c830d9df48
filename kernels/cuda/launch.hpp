// What a .cu file needs of its worker. It leaves out worker.hpp, since nvcc would parse the headers of cuBLAS
// and cuSOLVER once for the host and again for each architecture.
#pragma once

#include <vector_types.h>

#include <array>
#include <type_traits>

#include "kernels/core/primitives.hpp"

namespace tegula::kernels {

struct Grid {
  dim3 blocks;
  dim3 threads;
  bool cooperative = false;  ///< all blocks run at once, so they may wait for each other
  int shared_bytes = 0;      ///< beside what the kernel declares
  unsigned cluster =
      0;  ///< each run of so many blocks runs at once, and they reach each other's shared memory
};

int multiprocessors(const Cuda& worker);

/// Whether the tensor cores multiply double precision as fast as the other units do single.
bool has_fast_double(const Cuda& worker);

/// The most shared memory that one thread block may ask for.
int max_shared_bytes(const Cuda& worker);

/// Whether this GPU, and the code that the kernel was compiled to, can run the grid as one cluster.
bool fits_one_cluster(Cuda& worker, const Grid& grid, const void* kernel);

/// How many of the grid's clusters the GPU can run at once, which may be none.
int resident_clusters(Cuda& worker, const Grid& grid, const void* kernel);

/// How many of the grid's blocks the GPU can run at once.
int resident_blocks(const Cuda& worker, const Grid& grid, const void* kernel);

/// Queues a memset.
void fill_bytes(Cuda& worker, void* bytes, int value, Index count);

/// Queues a kernel, given the addresses of its arguments.
void launch_untyped(Cuda& worker, const Grid& grid, const void* kernel, void** arguments);

/// Queues a kernel.
template <class... Parameters>
void launch(Cuda& worker, Grid grid, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> addresses{&arguments...};
  launch_untyped(worker, grid, reinterpret_cast<const void*>(kernel), addresses.data());
}

}  // namespace tegula::kernels
