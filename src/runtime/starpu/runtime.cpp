#include "src/runtime/starpu/runtime.hpp"

#include <pthread.h>
#include <starpu.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "src/runtime/base/clock.hpp"
#include "src/runtime/base/text.hpp"
#include "src/runtime/device/devices.hpp"
#include "src/runtime/device/host.hpp"
#include "src/runtime/run/venue.hpp"
#include "src/runtime/settings/options.hpp"
#include "src/runtime/starpu/embedding.hpp"
#include "src/runtime/starpu/idle_cores.hpp"
#include "src/runtime/starpu/simulation.hpp"
#include "src/runtime/starpu/workers.hpp"
#include "src/runtime/trace/record.hpp"

namespace tegula::runtime {
namespace {

/// Held while the options change, and across fork, so that the child finds them whole.
std::mutex options_mutex;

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
  std::atomic<int> holds = 0;
  int awake = 0;
  std::atomic<bool> ever_started = false;
  bool forked = false;
  Record record;

  const Options& settled_options() {
    if (!options) adopt(complete({}));
    return *options;
  }

  void adopt(Options completed) {
    if (completed.trace) record.keep_trace(*completed.trace);
    const std::scoped_lock lock(options_mutex);
    options = std::move(completed);
  }

  bool owns_starpu() const { return workers && !workers->joined(); }

  /// For the first hold. If the workers are then the program's, we count among the users of its StarPU.
  void start(std::span<const int> devices) {
    if (forked)
      throw NoWorkers("the workers do not survive fork, so this is not possible in a forked process");
    drop_workers_after_reset();
    if (ruined_ != nullptr)
      throw NoWorkers("the program has called cudaDeviceReset without shutdown() before it");
    if (owns_starpu() && can_gain_a_gpu(devices)) drop_workers();
    if (owns_starpu()) return;
    const bool joins = join_starpu();
    if (workers && !(joins && workers->still_valid())) drop_workers();
    try {
      if (!workers) make_workers(joins, devices);
    } catch (...) {
      if (joins) leave_starpu();
      throw;
    }
  }

  void stop(const char* routine) {
    if (holds > 0)
      throw Error(text(routine, ": a call is running, or a tile matrix has not been waited for"));
    if (const Engagement engagement(Engagement::Need::drivers); engagement) drop_workers();
    record.write_trace();
  }

  void drop_workers() {
    drop_workers_after_reset();
    if (std::exchange(is_paused_, false)) starpu_resume();
    workers.reset();
    first_device.reset();
    note_gpus(true);
  }

  /// A reset destroys the streams of our StarPU, which can then neither run nor stop. It stays asleep for
  /// good.
  void drop_workers_after_reset() {
    if (!owns_starpu() || holds > 0 || !workers->has_lost_a_context()) return;
    ruined_ = workers.release();
    is_paused_ = false;
  }

  /// Our StarPU sleeps unless a call needs it, or the program has called starpu_init too.
  void let_workers_sleep_or_run() {
    if (!owns_starpu()) return;
    const bool is_shared = is_starpu_shared();
    IdleCores::instance().serve_the_program(is_shared);
    const bool sleeps = awake == 0 && !is_shared;
    if (std::exchange(is_paused_, sleeps) != sleeps) sleeps ? starpu_pause() : starpu_resume();
  }

 private:
  void make_workers(bool joins, std::span<const int> devices) {
    ever_started = true;
    workers = std::make_unique<Workers>(settled_options(), joins, devices);
    let_workers_sleep_or_run();
    if (record.is_tracing()) record.describe_workers(workers->describe(), is_simulated);
    note_gpus(!workers->gpus().empty() || !workers->crowding().left_out.empty());
    static std::array<std::once_flag, 2> for_each_backend;
    if (!workers->gpus().empty())
      std::call_once(for_each_backend.at(workers->has_opencl() ? 1 : 0), precede_drivers_at_exit);
  }

  /// Whether a GPU that was too full for the start has room now. Calls that do not need it spend at most a
  /// twentieth of the time on asking.
  bool can_gain_a_gpu(std::span<const int> devices) {
    const Crowding& crowding = workers->crowding();
    if (crowding.left_out.empty() || is_starpu_shared()) return false;
    const Clock::time_point now = Clock::now();
    const bool asks_all = now >= next_inquiry_;
    const bool has_room = std::ranges::any_of(crowding.left_out, [&](const auto& entry) {
      const bool is_needed = std::ranges::count(devices, entry.first) > 0;
      return (is_needed || asks_all) && crowding.has_room_now(entry.first, is_needed);
    });
    if (asks_all) next_inquiry_ = now + 20 * (Clock::now() - now);
    return has_room;
  }

  bool is_paused_ = false;
  Workers* ruined_ = nullptr;
  Clock::time_point next_inquiry_;
};

namespace {

State*& state() {
  static auto* current = new State;
  return current;
}

/// Another thread may have had the old state locked, so the child gets a new one.
void in_child() {
  auto* const fresh = new State;
  fresh->forked = fresh->ever_started = state()->ever_started || starpu_is_initialized() != 0;
  fresh->options = state()->options;
  if (fresh->options) fresh->options->trace.reset();
  state() = fresh;
  options_mutex.unlock();
}

[[gnu::constructor]] void install_handlers() {
  if (const char* const file = std::getenv("TEGULA_TRACE")) state()->record.foresee_trace(file);
  static_cast<void>(state());  // a child must not find it half made
  pthread_atfork([] { options_mutex.lock(); }, [] { options_mutex.unlock(); }, in_child);
}

}  // namespace

void before_programs_start() {
  State& now = *state();
  const Engagement engagement(Engagement::Need::drivers);
  const std::scoped_lock lock(now.mutex);
  // The program then gets the workers and the policy that it asks for, and the next call joins it.
  if (engagement && now.owns_starpu() && now.holds == 0 && !is_starpu_shared()) now.drop_workers();
}

void after_sharing_changed() {
  const std::scoped_lock lock(state()->mutex);
  state()->let_workers_sleep_or_run();
}

Hold::Hold(std::span<const int> devices) : state_(state()) {
  const std::scoped_lock lock(state_->mutex);
  if (state_->holds == 0) state_->start(devices);
  ++state_->holds;
}

Hold::~Hold() {
  if (state_ != state()) return;
  std::unique_lock lock(state_->mutex);
  if (--state_->holds > 0 || state_->owns_starpu()) return;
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
  if (&now != state()) return;
  const std::scoped_lock lock(now.mutex);
  if (--now.awake > 0) return;
  now.let_workers_sleep_or_run();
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

bool is_held() { return state()->holds > 0; }
Workers& workers() { return *state()->workers; }
Record& record() { return state()->record; }
bool is_forked() { return state()->forked; }

std::optional<int> first_device(std::string& why_none) {
  State& now = *state();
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
    Options options = with_starpu_variables(now.settled_options(), false);
    std::string ignored;
    if (cuda::device_count(ignored) == 0 && !options.backend) {  // these may yet be OpenCL's
      options.devices.clear();
      if (options.gpus != 0) options.gpus.reset();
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

namespace tegula {

using runtime::State;
using runtime::state;

void configure(const Options& options) {
  State& now = *state();
  const std::scoped_lock lock(now.mutex);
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

void start() { const runtime::Venue venue({.allows_cores = options().cpus != 0}); }

void release_memory() {
  State& now = *state();
  const runtime::Engagement engagement(runtime::Engagement::Need::drivers);
  const std::scoped_lock lock(now.mutex);
  if (engagement) now.drop_workers_after_reset();
  if (engagement && now.workers) now.workers->release_memory(now.awake == 0);
}

void shutdown() {
  const std::scoped_lock lock(state()->mutex);
  state()->stop("shutdown");
}

Machine machine() {
  Machine found;
  if (const runtime::Venue venue({.allows_cores = options().cpus != 0}); venue.has_workers()) {
    found = runtime::workers().describe();
  } else {
    found.cpus = 1;
    found.why_no_gpu = runtime::is_forked() ? "CUDA does not survive fork" : venue.why_no_workers();
    found.scheduler = "none";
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
