#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

namespace tegula::runtime {

/// The first of the errors that any threads report.
class FirstFailure {
 public:
  void report(const std::exception_ptr& error) {
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = error;
    is_set_ = true;
  }

  void rethrow_if_any() {
    if (!is_set_) return;
    const std::scoped_lock lock(mutex_);
    if (error_) std::rethrow_exception(error_);
  }

  /// Returns it, or null, and forgets it.
  std::exception_ptr take() {
    const std::scoped_lock lock(mutex_);
    is_set_ = false;
    return std::exchange(error_, nullptr);
  }

 private:
  std::mutex mutex_;
  std::atomic<bool> is_set_ = false;  ///< every task asks, so that takes no lock
  std::exception_ptr error_;
};

}  // namespace tegula::runtime
