#include "src/runtime/starpu/runtime.hpp"

#include <starpu.h>

#include <mutex>
#include <utility>

#include "src/runtime/starpu/devices.hpp"
#include "src/runtime/starpu/embedding.hpp"
#include "src/runtime/starpu/schedulers.hpp"
#include "src/runtime/starpu/state.hpp"

namespace tegula::runtime {
namespace {

thread_local Workers* acting_workers = nullptr;

}  // namespace

Hold::Hold(std::span<const int> devices) : state_(&state()) {
  const std::scoped_lock lock(state_->mutex);
  if (state_->holds == 0) state_->start(devices);
  ++state_->holds;
}

Hold::~Hold() {
  if (state_ != &state()) return;
  std::unique_lock lock(state_->mutex);
  if (--state_->holds > 0) return;
  if (state_->workers) {  // the program's allocator has a cache of its own, or wants none
    for (Gpu& gpu : state_->workers->gpus()) {
      if (gpu.allocator && !gpu.opencl) gpu.pool.release_unused();
    }
  }
  if (state_->owns_starpu()) return;
  lock.unlock();  // if the program has left already, this waits for its tasks
  leave_starpu();
}

Awake::Awake() {
  State& now = *hold_.state_;
  const std::scoped_lock lock(now.mutex);
  if (now.awake++ > 0) return;
  now.serial_blas.emplace();
  now.let_workers_sleep_or_run();
}

Awake::~Awake() {
  State& now = *hold_.state_;
  if (&now != &state()) return;
  const std::scoped_lock lock(now.mutex);
  if (--now.awake > 0) return;
  now.let_workers_sleep_or_run();
  now.serial_blas.reset();
}

Draining::Draining() {
  const std::scoped_lock lock(state().mutex);
  for (; starpu_is_paused() != 0; ++pauses_) starpu_resume();
}

Draining::~Draining() {
  const std::scoped_lock lock(state().mutex);
  for (; pauses_ > 0; --pauses_) starpu_pause();
}

void require_running() {
  if (starpu_is_paused() != 0) throw Error("the program has paused its StarPU, so no task could run");
}

bool is_held() { return state().holds > 0; }
Workers& workers() { return acting_workers != nullptr ? *acting_workers : *state().workers; }

ActingWorkers::ActingWorkers(Workers* workers) : before_(std::exchange(acting_workers, workers)) {}
ActingWorkers::~ActingWorkers() { acting_workers = before_; }

std::shared_ptr<Workers> lone_gpu(int device) {
  const std::scoped_lock lock(state().mutex);
  return state().lone_gpu(device);
}

Record& record() { return state().record; }
bool is_forked() { return state().forked; }

std::optional<int> first_device(std::string& why_none) {
  State& now = state();
  // On a device that is too full for the workers, an allocation may still succeed, or says what is wrong.
  const auto first_full = [](const Crowding& crowding) {
    return crowding.left_out.empty() ? std::nullopt : std::optional(crowding.left_out.begin()->first);
  };
  if (now.forked) {
    why_none = "CUDA does not survive fork";
    return {};
  }
  const char* const on_host = "with OpenCL, matrices lie on the host";
  if (starpu_is_initialized() != 0) {
    try {
      const Hold hold;
      why_none = workers().has_opencl() ? on_host : workers().why_no_gpu();
      if (workers().has_opencl()) return {};
      return workers().gpus().empty() ? first_full(workers().crowding()) : workers().gpus().front().id;
    } catch (const NoWorkers& error) {
      why_none = error.what();
      return {};
    }
  }
  const std::scoped_lock lock(now.mutex);
  if (now.settled_options().backend == "opencl") {
    why_none = on_host;
    return {};
  }
  if (!now.first_device) {
    now.ever_started = true;
    Options options = with_starpu_variables(now.settled_options(), starpu_capabilities, false);
    std::string ignored;
    if (options.gpus != 0 && cuda::device_count(ignored) == 0 && !options.backend) {
      options.devices.clear();  // these may yet be OpenCL's
      options.gpus.reset();
    }
    Crowding crowding;
    const std::vector<int> devices = choose_devices(options, false, now.why_no_device, crowding);
    if (devices.empty() && first_full(crowding)) return first_full(crowding);
    now.first_device = devices.empty() ? std::nullopt : std::optional(devices.front());
  }
  why_none = now.why_no_device;
  return *now.first_device;
}

}  // namespace tegula::runtime
