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
  if (polling_hook_ >= 0) starpu_progression_hook_deregister(polling_hook_);
}

void IdleCores::take_over(bool may_sleep, bool has_opencl) {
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
  const auto when_polling = [](void* /*argument*/) {
    std::this_thread::yield();
    return 1U;
  };
  if (has_opencl) polling_hook_ = starpu_progression_hook_register(when_polling, nullptr);
}

}  // namespace tegula::runtime
