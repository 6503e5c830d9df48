// What the files behind cuda.hpp share.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include "kernels/cuda/worker.hpp"
#include "src/runtime/device/cuda.hpp"

namespace tegula::runtime::cuda {

using kernels::check;

/// The driver's own interface, for what the CUDA runtime does only by creating a context on the current
/// device. It is loaded by name, so that the library also loads where there is no driver.
/// A preloaded library may stand in for its functions, as for any that are linked.
class Driver {
  void* library_ = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);

  template <class Function>
  Function* find(const char* name) const {
    return library_ == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  }

 public:
  decltype(&cuCtxGetCurrent) current = find<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(&cuCtxPushCurrent) push = find<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop = find<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
  decltype(&cuCtxGetId) number = find<decltype(cuCtxGetId)>("cuCtxGetId");
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode =
      find<decltype(cuThreadExchangeStreamCaptureMode)>("cuThreadExchangeStreamCaptureMode");
  decltype(&cuPointerGetAttributes) attributes =
      find<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
  decltype(&cuEventCreate) create_event = find<decltype(cuEventCreate)>("cuEventCreate");
  decltype(&cuEventDestroy) destroy_event = find<decltype(cuEventDestroy)>("cuEventDestroy_v2");
  decltype(&cuStreamWaitValue32) wait = find<decltype(cuStreamWaitValue32)>("cuStreamWaitValue32_v2");
  decltype(&cuStreamWriteValue32) store = find<decltype(cuStreamWriteValue32)>("cuStreamWriteValue32_v2");
};

const Driver& driver();

/// While a thread captures a graph in CUDA's default mode, an allocation or a wait in any other thread spoils
/// it, unless that thread's own mode is relaxed. Returns the mode that this one had. A context must be
/// current.
int set_capture_mode(int mode);

/// The device's primary context. Another thread fetches it, since cudaSetDevice cannot be undone.
CUcontext context_of(int device, bool anew = false);

/// Whether a call of the driver that cannot fail otherwise shows a ruined context. The others are those of a
/// driver that has not started or has ended, and of a device that the program has reset.
bool is_fault(CUresult status);

/// The runtime's errors have the driver's numbers.
const char* explain(CUresult status);

/// Of the current context. Once it is ruined, every call on it fails, and this one is cheap and disturbs no
/// stream.
CUresult health();

/// Frees something on a device. At exit CUDA may be gone already, and has then freed it.
template <class Free>
void free_on(int device, Free free) noexcept {
  try {
    const OnDevice scope(device);
    free();
  } catch (const std::exception&) {
    cudaGetLastError();
  }
}

inline int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "asking about a device");
  return value;
}

}  // namespace tegula::runtime::cuda
