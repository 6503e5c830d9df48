// A child of fork cannot go on with a dlopen that another thread was in: the loader's tables are half
// changed, and so is whatever the constructors were making. So fork waits for such a section to end.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace tegula::runtime {

/// lock() and unlock() enclose a section, and any number of threads may be in one. The other functions are
/// for pthread_atfork.
class ForkGate {
 public:
  void lock() {
    for (++inside_; forks_ > 0; ++inside_) {
      --inside_;
      std::this_thread::sleep_for(pause);
    }
  }
  void unlock() { --inside_; }

  void await_none(std::chrono::milliseconds patience) const {
    for (; inside_ > 0 && patience.count() > 0; patience -= pause) std::this_thread::sleep_for(pause);
  }

  /// It does not wait for ever, since before glibc 2.36 a constructor that calls pthread_atfork waits for us.
  void before_fork() {
    ++forks_;
    await_none(longest_section);
  }
  void in_parent() { --forks_; }
  /// Whether all sections had ended.
  bool in_child() {
    forks_ = 0;
    return inside_.exchange(0) == 0;
  }

 private:
  static constexpr std::chrono::milliseconds pause{1};
  static constexpr std::chrono::seconds longest_section{5};  ///< far more than loading a library takes
  std::atomic<int> inside_ = 0;
  std::atomic<int> forks_ = 0;
};

}  // namespace tegula::runtime
