// The state behind an Interruptible. The graphs that its thread submits share it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "src/runtime/base/clock.hpp"
#include "tegula/interruption.hpp"

namespace tegula::runtime {

class Interruption {
 public:
  static constexpr std::chrono::milliseconds period{100};

  explicit Interruption(std::function<bool()> should_stop) : should_stop_(std::move(should_stop)) {}

  /// Null outside an Interruptible.
  static std::shared_ptr<Interruption> of_this_thread();
  /// Asks the program whether to stop, if this thread has an Interruptible and the period has passed.
  static void poll();

  bool has_come() const { return has_come_; }

 private:
  std::function<bool()> should_stop_;
  Clock::time_point last_poll_ = Clock::now();
  std::atomic<bool> has_come_ = false;
};

}  // namespace tegula::runtime
