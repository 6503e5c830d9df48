// Waiting for a stream, and a stream's waits for the host.
#if TEGULA_WITH_CUDA
#include "src/imports/library.hpp"
#include "src/runtime/device/cuda_driver.hpp"

namespace tegula::runtime::cuda {
namespace {

/// Waits for a stream of the current context. It throws if that one is being captured.
void synchronize(cudaStream_t stream) {
  const char* const doing = "waiting for the caller's stream";
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(stream, &capture);
  if (status == cudaSuccess && capture != cudaStreamCaptureStatusNone)
    throw DeviceError("the caller's stream is being captured into a CUDA graph, which cannot hold a call");
  if (status != cudaErrorStreamCaptureImplicit) return check(cudaStreamSynchronize(stream), doing);

  // While a blocking stream is being captured, any use of the legacy stream spoils the capture. But work in a
  // new blocking stream still follows what the legacy one already has.
  cudaGetLastError();
  cudaStream_t own = nullptr;
  check(cudaStreamCreate(&own), doing);
  cudaError_t result = cudaLaunchHostFunc(
      own, [](void* /*argument*/) {}, nullptr);
  if (result == cudaSuccess) result = cudaStreamSynchronize(own);
  cudaStreamDestroy(own);
  check(result, doing);
}

/// The same, in a thread whose capture mode is the program's.
void synchronize_relaxed(cudaStream_t stream) {
  imports::require(imports::cudart);
  const int mode = set_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
  try {
    synchronize(stream);
  } catch (...) {
    set_capture_mode(mode);
    throw;
  }
  set_capture_mode(mode);
}

/// Calls `wait` for work that may write to that memory. Work on a ruined context has ended, and host memory
/// is still there.
template <class Wait>
void await_unless_ruined(const Location& location, Wait wait) {
  try {
    wait();
  } catch (const DeviceError&) {
    if (location.memory == Memory::device || !is_fault(health())) throw;
  }
}

}  // namespace

void await(std::optional<Stream> stream, const Location& location) {
  if (!stream && location.memory == Memory::pageable) return;
  if (driver().current == nullptr) return;
  // Each device has a default stream, and the caller's device need not be the one with the memory.
  CUcontext callers = nullptr;
  driver().current(&callers);
  const bool is_default =
      !stream || *stream == nullptr || *stream == cudaStreamLegacy || *stream == cudaStreamPerThread;
  const auto wait = [&] { synchronize_relaxed(stream.value_or(cudaStreamLegacy)); };
  if (!is_default && (callers != nullptr || location.memory == Memory::pageable)) wait();
  if (is_default && callers != nullptr) await_unless_ruined(location, wait);
  if (location.memory == Memory::pageable || callers == context_of(location.device)) return;
  const OnDevice scope(location.device);
  await_unless_ruined(location, [&] { synchronize(stream.value_or(cudaStreamLegacy)); });
}

bool is_idle(Stream stream) { return cudaStreamQuery(stream) != cudaErrorNotReady; }

void queue_call(Stream stream, std::function<void()> call) {
  using Call = std::function<void()>;
  auto kept = std::make_unique<Call>(std::move(call));
  const auto once = [](void* argument) { (*std::unique_ptr<Call>(static_cast<Call*>(argument)))(); };
  check(cudaLaunchHostFunc(stream, once, kept.get()), "timing a copy");
  static_cast<void>(kept.release());
}

void queue_wait(Stream stream, const std::uint32_t* count, std::uint32_t value) {
  if (driver().wait(stream, reinterpret_cast<CUdeviceptr>(count), value, CU_STREAM_WAIT_VALUE_GEQ) !=
      CUDA_SUCCESS)
    throw DeviceError("CUDA failed while making a stream wait for the host");
}

void queue_store(Stream stream, std::uint32_t* count, std::uint32_t value) {
  if (driver().store(stream, reinterpret_cast<CUdeviceptr>(count), value, CU_STREAM_WRITE_VALUE_DEFAULT) !=
      CUDA_SUCCESS)
    throw DeviceError("CUDA failed while making a stream signal the host");
}

}  // namespace tegula::runtime::cuda
#endif
