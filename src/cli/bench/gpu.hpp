// The few CUDA calls that the benchmark makes itself, so that its data never passes through the code
// under test. They act on the device given to use(), and throw DeviceError on a failure.
#pragma once

#include <cstddef>

namespace tegula::cli::gpu {

void use(int device);
void synchronize();
std::size_t free_bytes();

/// Copies between any two kinds of memory. A copy to the device may still be running on return, but its
/// source in host memory is free to change.
void copy(void* to, const void* from, std::size_t bytes);

}  // namespace tegula::cli::gpu
