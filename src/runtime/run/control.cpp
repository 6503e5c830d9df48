// The public functions that configure, start, stop and describe the runtime.
#include <algorithm>

#include "src/runtime/run/venue.hpp"
#include "src/runtime/starpu/embedding.hpp"
#include "src/runtime/starpu/opencl.hpp"
#include "src/runtime/starpu/schedulers.hpp"
#include "src/runtime/starpu/state.hpp"

namespace tegula {

using runtime::State;
using runtime::state;

void configure(const Options& options) {
  State& now = state();
  const std::scoped_lock lock(now.mutex);
  Options completed = runtime::complete(options, runtime::starpu_capabilities);
  if (now.options && !runtime::same_start(*now.options, completed)) {
    now.stop("configure");
    now.record.drop_trace();
  }
  now.adopt(std::move(completed));
}

Options options() {
  const std::scoped_lock lock(state().mutex);
  return state().settled_options();
}

void start() { const runtime::Venue venue({.allows_cores = options().cpus != 0}); }

void release_memory() {
  State& now = state();
  const runtime::Engagement engagement(runtime::Engagement::Need::drivers);
  if (!engagement) return;
  std::unique_lock lock(now.mutex);
  now.drop_workers_after_reset();
  if (now.workers) now.workers->release_memory(now.awake == 0);
  // These wait for the callers' streams, which must not hold up other threads.
  const auto lone_gpus = now.lone_gpus;
  lock.unlock();
  for (const auto& [device, own] : lone_gpus) own->release_memory(false);
}

void set_allocator(std::optional<Allocator> allocator) {
  if (allocator && (!allocator->allocate || !allocator->release))
    throw InvalidArgument("set_allocator", "allocator", "lacks a function to allocate or to release");
  const std::scoped_lock lock(state().mutex);
  state().stop("set_allocator");
  runtime::set_process_allocator(allocator ? std::make_shared<Allocator>(std::move(*allocator)) : nullptr);
}

void shutdown() {
  const std::scoped_lock lock(state().mutex);
  state().stop("shutdown");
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
  found.starpu_version = runtime::starpu_version();
  found.cuda_version = runtime::cuda::version();
  found.clblast_version = runtime::opencl::version();
  return found;
}

Statistics statistics() {
  State& now = state();
  Statistics totals = now.record.totals();
  const std::scoped_lock lock(now.mutex);
  for (runtime::Workers* workers : now.all_workers()) {
    for (runtime::Gpu& gpu : workers->gpus()) {
      totals.gpu_bytes += gpu.pool.held();
      totals.peak_gpu_bytes = std::max<std::size_t>(totals.peak_gpu_bytes, gpu.pool.peak());
    }
  }
  return totals;
}

void reset_statistics() {
  State& now = state();
  now.record.reset_totals();
  const std::scoped_lock lock(now.mutex);
  for (runtime::Workers* workers : now.all_workers()) {
    for (runtime::Gpu& gpu : workers->gpus()) gpu.pool.reset_peak();
  }
}

std::string version() { return TEGULA_VERSION; }

}  // namespace tegula

/// For the drop-in's cost model: the rates of the first GPU, if it is a CUDA device. It starts the runtime.
extern "C" [[gnu::visibility("default")]] void tegula_gpu_flops(double* in_single,
                                                                double* in_double) noexcept {
  try {
    const tegula::runtime::Venue venue;
    if (!venue.has_workers()) return;
    const auto& gpus = tegula::runtime::workers().gpus();
    if (gpus.empty() || gpus.front().opencl) return;
    *in_single = gpus.front().rates.single_flops;
    *in_double = gpus.front().rates.double_flops;
  } catch (const std::exception&) {  // a runtime that cannot start has no GPU
  }
}

/// For the drop-in, which asks even in calls that it passes on. So, unlike tegula_get_options, this leaves
/// the program's tegula_last_error() and tegula_last_info() alone. False if the options are illegal.
extern "C" [[gnu::visibility("default")]] bool tegula_has_tile_size(bool* answer) noexcept {
  try {
    *answer = tegula::options().tile.has_value();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}
