#include "src/runtime/run/interruption.hpp"

namespace tegula {
namespace {

/// Not a shared_ptr, which exit() would destroy before the program's last calls.
thread_local const Interruptible* innermost = nullptr;

}  // namespace

Interruptible::Interruptible(std::function<bool()> should_stop)
    : state_(std::make_shared<runtime::Interruption>(std::move(should_stop))), outer_(innermost) {
  innermost = this;
}

Interruptible::~Interruptible() { innermost = outer_; }

std::shared_ptr<runtime::Interruption> runtime::Interruption::of_this_thread() {
  return innermost != nullptr ? innermost->state_ : nullptr;
}

void runtime::Interruption::poll() {
  if (innermost == nullptr) return;
  Interruption& own = *innermost->state_;
  if (own.has_come_ || Clock::now() - own.last_poll_ < period) return;
  own.has_come_ = own.should_stop_();
  own.last_poll_ = Clock::now();
}

}  // namespace tegula
