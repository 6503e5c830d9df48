#include "src/runtime/runtime.hpp"

#include <pthread.h>
#include <starpu.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "src/runtime/admission.hpp"
#include "src/runtime/devices.hpp"
#include "src/runtime/host.hpp"
#include "src/runtime/options.hpp"
#include "src/runtime/record.hpp"
#include "src/runtime/simulation.hpp"
#include "src/runtime/text.hpp"
#include "src/runtime/workers.hpp"

namespace tegula::runtime {
namespace {

void finish_at_exit();

}  // namespace

/// Never destroyed: at exit the workers are asleep, and CUDA may be gone already.
class State {
 public:
  std::mutex mutex;
  std::optional<Options> options;
  std::unique_ptr<Workers> workers;
  std::optional<SerialBlas> serial_blas;
  std::optional<std::optional<int>> first_device;
  std::string why_no_device;
  int holds = 0;
  int awake = 0;
  std::atomic<bool> ever_started = false;
  std::atomic<bool> exiting = false;
  bool forked = false;
  Record record;

  const Options& settled_options() {
    if (!options) adopt(complete({}));
    return *options;
  }

  void adopt(Options completed) {
    if (completed.trace) record.keep_trace(*completed.trace);
    options = std::move(completed);
  }

  void start() {
    if (forked) throw Error("the workers do not survive fork, so this is not possible in a forked process");
    if (workers && holds == 0 && !workers->still_valid()) workers.reset();
    if (workers) return;
    ever_started = true;
    workers = std::make_unique<Workers>(settled_options());
    if (!workers->joined()) starpu_pause();
    if (record.is_tracing()) record.describe_workers(workers->describe(), is_simulated);
    // Handlers run last first, so this one must be registered after CUDA's.
    [[maybe_unused]] static const int registered = std::atexit(finish_at_exit);
  }

  void stop(const char* routine) {
    if (holds > 0)
      throw Error(text(routine, ": a call is running, or a tile matrix has not been waited for"));
    if (workers && !workers->joined()) starpu_resume();
    workers.reset();
    first_device.reset();
    record.write_trace();
  }
};

namespace {

State*& state() {
  static auto* current = new State;
  return current;
}

std::atomic<bool> fork_loses_workers = false;
thread_local bool called_exit = false;

void before_fork() { fork_loses_workers = state()->ever_started || starpu_is_initialized() != 0; }

/// Another thread may have had the old state locked, so the child gets a new one.
void in_child() {
  auto* const fresh = new State;
  fresh->forked = fresh->ever_started = fork_loses_workers.load();
  fresh->options = state()->options;
  if (fresh->options) fresh->options->trace.reset();
  state() = fresh;
}

void finish_at_exit() {
  if (state()->forked) return;
  state()->exiting = called_exit = true;
  Admission::await_none(std::chrono::seconds(10));
}

void write_trace_at_exit() {
  try {
    state()->record.write_trace();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell
  }
}

[[gnu::constructor]] void install_handlers() {
  pthread_atfork(before_fork, nullptr, in_child);
  static_cast<void>(std::atexit(write_trace_at_exit));
}

}  // namespace

Hold::Hold() : state_(state()) {
  const std::scoped_lock lock(state_->mutex);
  state_->start();
  ++state_->holds;
}

Hold::~Hold() {
  if (state_ != state()) return;
  const std::scoped_lock lock(state_->mutex);
  --state_->holds;
}

Awake::Awake() {
  State& now = *hold_.state_;
  const std::scoped_lock lock(now.mutex);
  if (now.awake++ > 0) return;
  now.serial_blas.emplace();
  if (!now.workers->joined()) starpu_resume();
}

Awake::~Awake() {
  State& now = *hold_.state_;
  if (&now != state()) return;
  const std::scoped_lock lock(now.mutex);
  if (--now.awake > 0) return;
  if (!now.workers->joined()) starpu_pause();
  now.serial_blas.reset();
}

Draining::Draining() {
  const std::scoped_lock lock(state()->mutex);
  for (; starpu_is_paused() != 0; ++pauses_) starpu_resume();
}

Draining::~Draining() {
  const std::scoped_lock lock(state()->mutex);
  for (; pauses_ > 0; --pauses_) starpu_pause();
}

void require_running() {
  if (starpu_is_paused() != 0) throw Error("the program has paused its StarPU, so no task could run");
}

bool is_exiting() { return state()->exiting; }
bool is_exiting_thread() { return called_exit; }
Workers& workers() { return *state()->workers; }
Record& record() { return state()->record; }
bool is_forked() { return state()->forked; }

std::optional<int> first_device(std::string& why_none) {
  State& now = *state();
  const std::scoped_lock lock(now.mutex);
  if (now.forked) {
    why_none = "CUDA does not survive fork";
    return {};
  }
  const bool has_started = starpu_is_initialized() != 0;
  if (has_started) now.start();
  if (has_started ? now.workers->has_opencl() : now.settled_options().backend == "opencl") {
    why_none = "with OpenCL, matrices lie on the host";
    return {};
  }
  if (has_started) {
    why_none = now.workers->why_no_gpu();
    return now.workers->gpus().empty() ? std::nullopt : std::optional(now.workers->gpus().front().id);
  }
  if (!now.first_device) {
    now.ever_started = true;
    Options options = with_starpu_variables(now.settled_options(), false);
    std::string ignored;
    if (cuda::device_count(ignored) == 0 && !options.backend) {  // these may yet be OpenCL's
      options.devices.clear();
      if (options.gpus != 0) options.gpus.reset();
    }
    const std::vector<int> devices = choose_devices(options, false, now.why_no_device);
    now.first_device = devices.empty() ? std::nullopt : std::optional(devices.front());
  }
  why_none = now.why_no_device;
  return *now.first_device;
}

}  // namespace tegula::runtime

namespace tegula {

using runtime::State;
using runtime::state;

void configure(const Options& options) {
  State& now = *state();
  const std::scoped_lock lock(now.mutex);  // a start changes the environment for a while
  Options completed = runtime::complete(options);
  if (now.options && !runtime::same_start(*now.options, completed)) {
    now.stop("configure");
    now.record.drop_trace();
  }
  now.adopt(std::move(completed));
}

Options options() {
  const std::scoped_lock lock(state()->mutex);
  return state()->settled_options();
}

void start() {
  if (!runtime::is_forked()) const runtime::Hold hold;
}

void release_memory() {
  State& now = *state();
  const std::scoped_lock lock(now.mutex);
  if (now.workers) now.workers->release_memory(now.awake == 0);
}

void shutdown() {
  const std::scoped_lock lock(state()->mutex);
  state()->stop("shutdown");
}

Machine machine() {
  Machine found;
  if (runtime::is_forked()) {
    found.cpus = 1;
    found.why_no_gpu = "CUDA does not survive fork";
    found.scheduler = "none";
  } else {
    const runtime::Hold hold;
    found = runtime::workers().describe();
  }
  found.starpu_version = text(STARPU_MAJOR_VERSION, ".", STARPU_MINOR_VERSION, ".", STARPU_RELEASE_VERSION);
  found.cuda_version = runtime::cuda::version();
  found.clblast_version = runtime::opencl::version();
  return found;
}

Statistics statistics() {
  State& now = *state();
  Statistics totals = now.record.totals();
  const std::scoped_lock lock(now.mutex);
  if (!now.workers) return totals;
  for (runtime::Gpu& gpu : now.workers->gpus()) {
    totals.gpu_bytes += gpu.pool.held();
    totals.peak_gpu_bytes = std::max<std::size_t>(totals.peak_gpu_bytes, gpu.pool.peak());
  }
  return totals;
}

void reset_statistics() {
  State& now = *state();
  now.record.reset_totals();
  const std::scoped_lock lock(now.mutex);
  if (!now.workers) return;
  for (runtime::Gpu& gpu : now.workers->gpus()) gpu.pool.reset_peak();
}

std::string version() { return TEGULA_VERSION; }

}  // namespace tegula
