#include "src/runtime/idle_cores.hpp"

#include <starpu.h>

#include <thread>

namespace tegula::runtime {

IdleCores::Needed::Needed(IdleCores& cores) : cores_(cores) {
  const std::scoped_lock lock(cores_.mutex_);
  if (cores_.needs_++ == 0) cores_.is_needed_.notify_all();
}

IdleCores::Needed::~Needed() {
  const std::scoped_lock lock(cores_.mutex_);
  --cores_.needs_;
}

IdleCores::~IdleCores() {
  if (hook_ >= 0) starpu_idle_hook_deregister(hook_);
}

void IdleCores::take_over(bool may_sleep) {
  if (!may_sleep) ++needs_;
  const auto when_idle = [](void* argument) {
    IdleCores& cores = *static_cast<IdleCores*>(argument);
    std::unique_lock lock(cores.mutex_);
    cores.is_needed_.wait(lock, [&] { return cores.needs_ > 0; });
    lock.unlock();
    std::this_thread::yield();
    return 1U;
  };
  hook_ = starpu_idle_hook_register(when_idle, this);
}

}  // namespace tegula::runtime
