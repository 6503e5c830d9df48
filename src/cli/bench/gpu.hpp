// The few CUDA calls that the benchmark makes itself, so that its data never passes through the code
// under test. They act on the device given to use(), and throw DeviceError on a failure.
#pragma once

#include <cstddef>
#include <string>

#include "tegula/runtime.hpp"

namespace tegula::cli::gpu {

/// Why no CUDA device is in use.
inline std::string why_none(const Machine& node) {
  return node.devices.empty() ? node.why_no_gpu
                              : "with OpenCL, matrices lie on the host and the peer is LAPACK";
}

void use(int device);
void synchronize();
std::size_t free_bytes();

/// Copies between any two kinds of memory. A copy to the device may still be running on return, but its
/// source in host memory is free to change.
void copy(void* to, const void* from, std::size_t bytes);

}  // namespace tegula::cli::gpu
