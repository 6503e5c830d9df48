#include "src/runtime/starpu/state.hpp"

#include <pthread.h>
#include <starpu.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "src/runtime/base/text.hpp"
#include "src/runtime/device/breakdown.hpp"
#include "src/runtime/device/share.hpp"
#include "src/runtime/starpu/embedding.hpp"
#include "src/runtime/starpu/exiting.hpp"
#include "src/runtime/starpu/idle_cores.hpp"
#include "src/runtime/starpu/schedulers.hpp"
#include "src/runtime/starpu/simulation.hpp"

namespace tegula::runtime {
namespace {

/// Asking a full GPU for its free memory is slow. Calls that do not need it ask again only after this many
/// times as long as the last inquiry took.
constexpr int inquiry_spacing = 20;

/// Held while the options change, and across fork, so that the child finds them whole.
std::mutex options_mutex;

State*& current_state() {
  static auto* current = new State;
  return current;
}

/// Another thread may have had the old state locked, so the child gets a new one.
void in_child() {
  auto* const fresh = new State;
  fresh->forked = fresh->ever_started = state().ever_started || starpu_is_initialized() != 0;
  fresh->options = state().options;
  if (fresh->options) fresh->options->trace.reset();
  current_state() = fresh;
  options_mutex.unlock();
}

[[gnu::constructor]] void install_handlers() {
  if (const char* const file = std::getenv("TEGULA_TRACE")) state().record.foresee_trace(file);
  static_cast<void>(state());  // a child must not find it half made
  pthread_atfork([] { options_mutex.lock(); }, [] { options_mutex.unlock(); }, in_child);
}

/// A rank starts on its share of the GPUs, and starts again when it is given data on another. Those that have
/// had data stay in use.
bool adds_a_device(Workers& workers, std::vector<int>& needed) {
  const auto is_new = [&](int device) {
    return workers.gpu_with_id(device) == nullptr && !workers.crowding().left_out.contains(device) &&
           std::ranges::count(workers.crowding().needed, device) == 0;
  };
  if (std::ranges::none_of(needed, is_new) || is_starpu_shared() || !shares_the_node()) return false;
  needed.insert(needed.end(), workers.crowding().needed.begin(), workers.crowding().needed.end());
  return true;
}

}  // namespace

State& state() { return *current_state(); }

const Options& State::settled_options() {
  if (!options) adopt(complete({}, starpu_capabilities));
  return *options;
}

void State::adopt(Options completed) {
  if (completed.trace) record.keep_trace(*completed.trace);
  const std::scoped_lock lock(options_mutex);
  options = std::move(completed);
}

void State::start(std::span<const int> devices) {
  if (forked) throw NoWorkers("the workers do not survive fork, so this is not possible in a forked process");
  drop_workers_after_reset();
  if (ruined_ != nullptr)
    throw NoWorkers("the program has called cudaDeviceReset without shutdown() before it");
  if (owns_starpu() && (has_broken_down(devices) || can_gain_a_gpu(devices))) drop_workers();
  std::vector<int> needed(devices.begin(), devices.end());
  if (owns_starpu() && adds_a_device(*workers, needed)) drop_workers();
  if (owns_starpu()) return;
  const bool joins = join_starpu();
  if (workers && !(joins && workers->still_valid())) drop_workers();
  try {
    if (!workers) make_workers(joins, needed);
  } catch (...) {
    if (joins) leave_starpu();
    throw;
  }
}

void State::stop(const char* routine) {
  const auto is_in_use = [](const auto& entry) { return entry.second.use_count() > 1; };
  if (holds > 0 || std::ranges::any_of(lone_gpus, is_in_use))
    throw Error(text(routine, ": a call is running, or a tile matrix has not been waited for"));
  if (const Engagement engagement(Engagement::Need::drivers); engagement) {
    drop_workers();
    lone_gpus.clear();
  }
  record.write_trace();
}

std::shared_ptr<Workers> State::lone_gpu(int device) {
  drop_workers_after_reset();
  if (const auto found = lone_gpus.find(device); found != lone_gpus.end()) return found->second;
  if (std::string ignored; device >= cuda::device_count(ignored)) return nullptr;
  ever_started = true;
  auto made = std::make_shared<Workers>(settled_options(), device);
  note_gpus(true);
  precede_drivers_at_exit();
  return lone_gpus[device] = std::move(made);
}

std::vector<Workers*> State::all_workers() const {
  std::vector<Workers*> all;
  if (workers) all.push_back(workers.get());
  for (const auto& [device, own] : lone_gpus) all.push_back(own.get());
  return all;
}

void State::drop_workers() {
  drop_workers_after_reset();
  if (std::exchange(is_paused_, false)) starpu_resume();
  workers.reset();
  first_device.reset();
  note_gpus(true);
}

void State::drop_workers_after_reset() {
  std::erase_if(lone_gpus, [&](const auto& entry) {
    const bool is_lost = entry.second->has_lost_a_context();
    if (is_lost) ruined_lone_gpus_.push_back(entry.second);
    return is_lost;
  });
  if (!owns_starpu() || holds > 0 || !workers->has_lost_a_context()) return;
  ruined_ = workers.release();
  is_paused_ = false;
}

void State::let_workers_sleep_or_run() {
  if (!owns_starpu()) return;
  const bool is_shared = is_starpu_shared();
  IdleCores::instance().serve_the_program(is_shared);
  const bool sleeps = awake == 0 && !is_shared;
  if (std::exchange(is_paused_, sleeps) != sleeps) sleeps ? starpu_pause() : starpu_resume();
}

void State::make_workers(bool joins, std::span<const int> devices) {
  ever_started = true;
  breakdown().clear();
  workers = std::make_unique<Workers>(settled_options(), joins, devices);
  let_workers_sleep_or_run();
  if (record.is_tracing()) record.describe_workers(workers->describe(), is_simulated);
  note_gpus(!workers->gpus().empty() || !lone_gpus.empty() || !workers->crowding().left_out.empty());
  static std::array<std::once_flag, 2> for_each_backend;
  if (!workers->gpus().empty())
    std::call_once(for_each_backend.at(workers->has_opencl() ? 1 : 0), precede_drivers_at_exit);
}

/// Whether a GPU has failed, in a call or since the last. Of the devices with the caller's data, the call
/// will find that out by itself.
bool State::has_broken_down(std::span<const int> devices) const {
  if (is_starpu_shared()) return false;
  for (const Gpu& gpu : workers->gpus()) {
    if (std::ranges::count(devices, gpu.id) == 0) breakdown().examine(gpu);
  }
  return breakdown().has_come();
}

/// Whether a GPU that was too full for the start has room now.
bool State::can_gain_a_gpu(std::span<const int> devices) {
  const Crowding& crowding = workers->crowding();
  if (crowding.left_out.empty() || is_starpu_shared()) return false;
  const Clock::time_point now = Clock::now();
  const bool asks_all = now >= next_inquiry_;
  const bool has_room = std::ranges::any_of(crowding.left_out, [&](const auto& entry) {
    const bool is_needed = std::ranges::count(devices, entry.first) > 0;
    return (is_needed || asks_all) && crowding.has_room_now(entry.first, is_needed);
  });
  if (asks_all) next_inquiry_ = now + inquiry_spacing * (Clock::now() - now);
  return has_room;
}

void before_programs_start() {
  State& now = state();
  const Engagement engagement(Engagement::Need::drivers);
  const std::scoped_lock lock(now.mutex);
  // The program then gets the workers and the policy that it asks for, and the next call joins it.
  if (engagement && now.owns_starpu() && now.holds == 0 && !is_starpu_shared()) now.drop_workers();
}

void after_sharing_changed() {
  const std::scoped_lock lock(state().mutex);
  state().let_workers_sleep_or_run();
}

}  // namespace tegula::runtime
