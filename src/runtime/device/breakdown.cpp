#include "src/runtime/device/breakdown.hpp"

#include "src/runtime/base/device_id.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/device/gpu.hpp"

namespace tegula::runtime {

void Breakdown::report(int device, const char* cause) noexcept {
  const std::scoped_lock lock(mutex_);
  std::exception_ptr error;
  try {
    const char* const backend = is_opencl(device) ? "OpenCL" : "CUDA";
    failures_.try_emplace(device, text(backend, " device ", number_of(device), " has failed: ", cause));
    error = std::make_exception_ptr(failures_.at(device));
  } catch (const std::bad_alloc&) {
    error = std::current_exception();
  }
  if (!has_come_) first_ = error;
  has_come_ = true;
  if (gpus_ == nullptr) return;
  for (Gpu& gpu : *gpus_) {
    if (gpu.id != device) continue;
    gpu.uploads.abandon();
    gpu.downloads.abandon();
  }
}

void Breakdown::examine(const Gpu& gpu) noexcept {
  if (const char* const cause = gpu.opencl ? gpu.opencl->fault() : cuda::fault(gpu.id)) report(gpu.id, cause);
}

std::exception_ptr Breakdown::error() const {
  if (!has_come_) return nullptr;
  const std::scoped_lock lock(mutex_);
  return first_;
}

void Breakdown::throw_if_come() const {
  if (const std::exception_ptr first = error()) std::rethrow_exception(first);
}

void Breakdown::watch(std::deque<Gpu>* gpus) {
  const std::scoped_lock lock(mutex_);
  gpus_ = gpus;
}

std::optional<DeviceError> Breakdown::past_failure(int device) const {
  const std::scoped_lock lock(mutex_);
  const auto found = failures_.find(device);
  return found == failures_.end() ? std::nullopt : std::optional(found->second);
}

void Breakdown::forgive(int device) {
  const std::scoped_lock lock(mutex_);
  failures_.erase(device);
}

std::optional<DeviceError> Breakdown::any_past_failure() const {
  const std::scoped_lock lock(mutex_);
  return failures_.empty() ? std::nullopt : std::optional(failures_.begin()->second);
}

Breakdown& breakdown() {
  static auto& instance = *new Breakdown;  // workers outlive static destructors
  return instance;
}

}  // namespace tegula::runtime
