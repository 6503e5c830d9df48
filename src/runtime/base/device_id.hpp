// One number names any processor and its memory: the host, a CUDA device by CUDA's number, or an OpenCL
// device.
#pragma once

#include <string>

#include "src/runtime/base/text.hpp"

namespace tegula::runtime {

/// The host's memory, or its cores.
inline constexpr int the_host = -1;
inline constexpr int first_opencl = 1000;

constexpr bool is_opencl(int device) { return device >= first_opencl; }
/// As the user knows it: among the devices of its back end.
constexpr int number_of(int device) { return device % first_opencl; }

/// "cpu", "cuda0", "opencl0", ...
inline std::string processor_name(int device) {
  return device == the_host ? "cpu" : text(is_opencl(device) ? "opencl" : "cuda", number_of(device));
}

/// The same, with "host".
inline std::string memory_name(int device) { return device == the_host ? "host" : processor_name(device); }

}  // namespace tegula::runtime
