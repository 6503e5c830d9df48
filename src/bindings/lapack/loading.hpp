// When the drop-in may call dlopen. Loading Tegula takes long enough for another thread to exit or fork
// meanwhile. And once exit() has reached the libraries' destructors, even a dlopen that loads nothing runs
// their constructors again.
#pragma once

#include <csignal>

namespace tegula::lapack {

/// While one lives, exit() and fork() in other threads wait, and this thread gets no signal whose handler
/// might call them.
class Loading {
 public:
  Loading();
  Loading(const Loading&) = delete;
  Loading& operator=(const Loading&) = delete;
  ~Loading();

  /// False once exit() has begun, and in a child that was forked in the middle of a load.
  bool is_safe() const { return is_safe_; }

 private:
  sigset_t signals_before_{};
  bool is_safe_ = false;
};

}  // namespace tegula::lapack
