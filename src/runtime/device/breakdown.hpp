// GPUs that fail while they are workers. StarPU is told to go on as if they worked, so from that moment no
// tile can be trusted: nothing more is run or copied, and all calls that are under way throw. The workers
// then start again, without the devices that can no longer be opened.
#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <optional>

#include "tegula/errors.hpp"

namespace tegula::runtime {

struct Gpu;

/// Any thread may call its functions.
class Breakdown {
 public:
  /// When it returns, no helper of that GPU touches an array any more.
  void report(int device, const char* cause) noexcept;
  /// Reports the GPU if its context is ruined.
  void examine(const Gpu& gpu) noexcept;

  /// Whether one of the present workers has failed.
  bool has_come() const { return has_come_; }
  /// A DeviceError for the first that did, or null.
  std::exception_ptr error() const;
  void throw_if_come() const;

  /// Precedes a start of the workers.
  void clear() { has_come_ = false; }
  /// Names the workers' GPUs once they exist, and null before they go.
  void watch(std::deque<Gpu>* gpus);

  /// How the device has failed, also under earlier workers.
  std::optional<DeviceError> past_failure(int device) const;
  /// For a device that works again, as after cudaDeviceReset.
  void forgive(int device);
  /// That of any device which has not been forgiven.
  std::optional<DeviceError> any_past_failure() const;

 private:
  mutable std::mutex mutex_;
  std::atomic<bool> has_come_ = false;
  std::exception_ptr first_;
  std::deque<Gpu>* gpus_ = nullptr;
  std::map<int, DeviceError> failures_;
};

/// That of the process. It is never destroyed, and of no use in a child of fork.
Breakdown& breakdown();

}  // namespace tegula::runtime
