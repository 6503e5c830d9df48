// Drivers change the process when they load: one with LLVM inside takes the signals and their stack, and PoCL
// sets a variable that turns off hwloc's plugins.
#pragma once

#include <array>
#include <csignal>

#include "src/runtime/base/private_environment.hpp"

namespace tegula::runtime {

/// At its end, the signal handlers, the thread's stack for them and the environment are as they were at its
/// start.
class KeptState {
 public:
  KeptState();
  KeptState(const KeptState&) = delete;
  KeptState& operator=(const KeptState&) = delete;
  ~KeptState();

 private:
  std::array<struct sigaction, SIGSYS + 1> handlers_{};
  stack_t signal_stack_{};
  PrivateEnvironment environment_;
};

}  // namespace tegula::runtime
