// Loading CUDA, and the contexts of its devices.
#if TEGULA_WITH_CUDA
#include "src/runtime/device/cuda.hpp"

#include <pthread.h>

#include <future>
#include <map>
#include <mutex>

#include "kernels/cuda/fast_double.hpp"
#include "src/imports/library.hpp"
#include "src/runtime/base/fork_gate.hpp"
#include "src/runtime/base/limits.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/device/cuda_driver.hpp"
#include "src/runtime/device/host.hpp"

namespace tegula::runtime::cuda {
namespace {

constinit ForkGate loading_driver;

[[gnu::constructor]] void install_handlers() {
  pthread_atfork([] { loading_driver.before_fork(); }, [] { loading_driver.in_parent(); },
                 [] { loading_driver.in_child(); });
}

/// Loads the libraries that every GPU needs. Empty if all are there.
std::string why_incomplete() {
  for (imports::Library* library : {&imports::cudart, &imports::cublas, &imports::cublas_lt}) {
    if (std::string problem = imports::why_missing(*library); !problem.empty()) return problem;
  }
  return {};
}

/// About what a context takes on a large GPU.
constexpr std::size_t context_bytes = std::size_t{512} << 20;

}  // namespace

const Driver& driver() {
  // A child of fork would wait for ever for a plain static that another thread was making.
  static constinit std::optional<Driver> instance;
  static std::once_flag once;
  std::call_once(once, [] {
    const std::scoped_lock section(loading_driver);
    instance.emplace();
  });
  return *instance;
}

int set_capture_mode(int mode) {
  auto exchanged = static_cast<CUstreamCaptureMode>(mode);
  driver().exchange_capture_mode(&exchanged);
  return exchanged;
}

CUcontext context_of(int device, bool anew) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<int, CUcontext>;  // outlives the program's static matrices
  const std::scoped_lock lock(mutex);
  CUcontext& context = contexts[device];
  if (context != nullptr && !anew) return context;
  if (const std::string problem = why_incomplete(); !problem.empty()) throw DeviceError(problem);
  const std::string doing = text("opening device ", device);
  const auto require = [&](cudaError_t status) {
    if (status == cudaErrorMemoryAllocation) throw OutOfMemory(context_bytes, device, "a CUDA context");
    check(status, doing.c_str());
  };
  try {
    std::async(std::launch::async, [&] {
      require(cudaSetDevice(device));
      set_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
      require(cudaFree(nullptr));
      driver().current(&context);
    }).get();
  } catch (const std::system_error&) {
    throw DeviceError(text("CUDA failed while ", doing, ": ", why_no_thread()));
  }
  return context;
}

bool is_fault(CUresult status) {
  return status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_INITIALIZED &&
         status != CUDA_ERROR_DEINITIALIZED && status != CUDA_ERROR_CONTEXT_IS_DESTROYED &&
         status != CUDA_ERROR_INVALID_CONTEXT && status != CUDA_ERROR_OUT_OF_MEMORY &&
         status != CUDA_ERROR_INVALID_VALUE;
}

const char* explain(CUresult status) { return cudaGetErrorString(static_cast<cudaError_t>(status)); }

CUresult health() {
  CUevent event = nullptr;
  const CUresult status = driver().create_event(&event, CU_EVENT_DISABLE_TIMING);
  if (status == CUDA_SUCCESS) driver().destroy_event(event);
  return status;
}

OnDevice::OnDevice(int device) {
  if (driver().push(context_of(device)) != CUDA_SUCCESS)
    throw DeviceError(text("CUDA device ", device, " is gone"));
  capture_mode_ = set_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
}

OnDevice::~OnDevice() {
  set_capture_mode(capture_mode_);
  CUcontext popped = nullptr;
  driver().pop(&popped);
}

std::string version() { return text(CUDART_VERSION / 1000, ".", CUDART_VERSION % 1000 / 10); }

int device_count(std::string& why_none) {
  // Each library is loaded only once the one before has shown that it may be of use.
  std::string problem =
      driver().current == nullptr ? "no NVIDIA driver is installed" : imports::why_missing(imports::cudart);
  if (problem.empty()) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) cudaGetLastError();
    problem = status == cudaSuccess ? why_incomplete() : cudaGetErrorString(status);
    if (problem.empty()) return count;
  }
  why_none = problem;
  return 0;
}

void open(int device) {
  if (attribute(cudaDevAttrComputeCapabilityMajor, device) < 8) {
    throw DeviceError(text("CUDA device ", device, " is older than compute capability 8.0"));
  }
  if (!kernels::has_fast_double(device)) imports::require(imports::cusolver);
  context_of(device, true);  // the program may have reset it
}

std::uint64_t context_number(int device) {
  unsigned long long number = 0;
  if (driver().push(context_of(device)) != CUDA_SUCCESS) return 0;
  if (driver().number == nullptr || driver().number(nullptr, &number) != CUDA_SUCCESS) number = 0;
  CUcontext popped = nullptr;
  driver().pop(&popped);
  return number;
}

const char* fault(int device) noexcept {
  try {
    CUresult status = driver().push(context_of(device));
    if (status == CUDA_SUCCESS) {
      status = health();
      CUcontext popped = nullptr;
      driver().pop(&popped);
    }
    return is_fault(status) ? explain(status) : nullptr;
  } catch (const std::exception&) {  // it has never been opened
    return nullptr;
  }
}

std::shared_ptr<kernels::Cuda> make_lane(int device) {
  const OnDevice scope(device);
  std::shared_ptr<kernels::Cuda> lane(new kernels::Cuda,
                                      [device](kernels::Cuda* old) { free_on(device, [&] { delete old; }); });
  lane->start_blas();
  return lane;
}

}  // namespace tegula::runtime::cuda
#endif
