#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "src/runtime/base/clock.hpp"
#include "tegula/types.hpp"

namespace tegula::runtime {

/// Counts what is unfinished, and lets threads wait until nothing is.
class Countdown {
 public:
  Index remaining() const { return remaining_; }
  void add(Index count) { remaining_ += count; }

  /// The thread that brings it to 0 calls `conclude` before the waiting ones go on.
  template <class Conclude>
  void count_down(Conclude conclude) {
    if (--remaining_ > 0) return;
    conclude();
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    ended_.notify_all();
  }

  void wait() {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return has_ended_; });
  }

  /// False if the time has run out first.
  bool wait_for(Clock::duration time) {
    std::unique_lock lock(mutex_);
    return ended_.wait_for(lock, time, [&] { return has_ended_; });
  }

 private:
  std::atomic<Index> remaining_ = 0;
  std::mutex mutex_;
  std::condition_variable ended_;
  bool has_ended_ = false;
};

}  // namespace tegula::runtime
