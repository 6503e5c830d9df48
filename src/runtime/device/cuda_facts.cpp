// What CUDA tells of a device and its links.
#if TEGULA_WITH_CUDA
#include "kernels/cuda/core/emulated_gemm.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/device/cuda_driver.hpp"

namespace tegula::runtime::cuda {

Device describe(int device) {
  const OnDevice scope(device);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "asking about a device");
  return {device, properties.name, properties.totalGlobalMem, free_bytes(device)};
}

std::size_t free_bytes(int device) {
  const OnDevice scope(device);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for free memory");
  return free;
}

std::string bus_id(int device) {
  const OnDevice scope(device);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "asking about a device");
  return text(std::hex, properties.pciDomainID, ":", properties.pciBusID, ":", properties.pciDeviceID, ".0");
}

bool reaches(int device, int peer) {
  int can = 0;
  check(cudaDeviceCanAccessPeer(&can, device, peer), "asking for peer access");
  return can != 0;
}

/// CUDA does not name the link, but only NVLink carries atomic operations between GPUs.
bool has_nvlink(int device, int peer) {
  int atomics = 0;
  if (cudaDeviceGetP2PAttribute(&atomics, cudaDevP2PAttrNativeAtomicSupported, device, peer) == cudaSuccess)
    return atomics != 0;
  static_cast<void>(cudaGetLastError());
  return false;
}

Rates rates(int device) {
  const auto ask = [&](cudaDeviceAttr which) { return static_cast<double>(attribute(which, device)); };
  const int capability = 10 * attribute(cudaDevAttrComputeCapabilityMajor, device) +
                         attribute(cudaDevAttrComputeCapabilityMinor, device);
  constexpr double efficiency = 0.75;  // of the peak, in large products and copies
  // A product and a sum on each arithmetic unit of each multiprocessor. The clocks are in kilohertz.
  const double units = capability == 80 ? 64 : 128;
  const double single =
      efficiency * 2 * units * ask(cudaDevAttrMultiProcessorCount) * 1e3 * ask(cudaDevAttrClockRate);
  const double tensor_cores = capability == 80 || capability == 90 ? 2 : 1;  // which double FP64's rate
  // Two transfers in each cycle, on a bus whose width is in bits.
  const double bytes =
      efficiency * 2e3 * ask(cudaDevAttrMemoryClockRate) * ask(cudaDevAttrGlobalMemoryBusWidth) / 8;
  constexpr double least_bytes = 1e10;  // for a device that reports no memory clock
  return {single, single * tensor_cores / ask(cudaDevAttrSingleToDoublePrecisionPerfRatio),
          std::max(least_bytes, bytes)};
}

Multiprocessors multiprocessors(int device) {
  return {attribute(cudaDevAttrMultiProcessorCount, device),
          attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
          attribute(cudaDevAttrComputeCapabilityMajor, device) == 9, kernels::emulation_gain(device, false),
          kernels::emulation_gain(device, true)};
}

}  // namespace tegula::runtime::cuda
#endif
