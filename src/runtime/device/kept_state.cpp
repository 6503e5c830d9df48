#include "src/runtime/device/kept_state.hpp"

#include "src/runtime/device/host.hpp"

namespace tegula::runtime {

KeptState::KeptState() {
  // With the variable there already, PoCL's setenv need not move the list that other threads are reading.
  if (!is_set("HWLOC_PLUGINS_PATH")) environment_.set("HWLOC_PLUGINS_PATH", "/dev/null");
  for (int number = 1; number <= SIGSYS; ++number) sigaction(number, nullptr, &handlers_[number]);
  sigaltstack(nullptr, &signal_stack_);
}

KeptState::~KeptState() {
  for (int number = 1; number <= SIGSYS; ++number) {
    struct sigaction now {};
    sigaction(number, nullptr, &now);
    if (now.sa_handler != handlers_[number].sa_handler) sigaction(number, &handlers_[number], nullptr);
  }
  sigaltstack(&signal_stack_, nullptr);
}

}  // namespace tegula::runtime
