#include "src/runtime/workers.hpp"

#include <pthread.h>
#include <starpu.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <future>
#include <limits>

#include "src/runtime/bus_model.hpp"
#include "src/runtime/host.hpp"
#include "src/runtime/options.hpp"
#include "src/runtime/text.hpp"
#include "src/runtime/tile_interface.hpp"

#if TEGULA_WITH_CUDA && !defined(STARPU_USE_CUDA)
#error "A build with CUDA needs a StarPU that was built with CUDA."
#endif

namespace tegula::runtime {
namespace {

/// One for the critical path, and enough others to fill the gaps between each other's kernels.
constexpr int lanes_per_gpu = 4;

/// The program's own threads should get its signals.
void block_asynchronous_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF}) sigdelset(&signals, own);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

std::vector<int> current_signature() {
  std::vector<int> signature;
  for (int id = 0; id < static_cast<int>(starpu_worker_get_count()); ++id) {
    signature.insert(signature.end(), {starpu_worker_get_type(id), starpu_worker_get_devid(id),
                                       static_cast<int>(starpu_worker_get_memory_node(id))});
  }
  return signature;
}

}  // namespace

std::vector<int> choose_devices(const Options& options, std::string& why_none) {
  if (options.gpus == 0) {
    why_none = "the options allow none";
    return {};
  }
  const int visible = std::min(cuda::device_count(why_none), STARPU_MAXCUDADEVS);
  const auto shortage = [&](std::size_t usable) {
    return text(", but ", usable, usable == 1 ? " GPU is" : " GPUs are", " available",
                why_none.empty() ? "" : ": ", why_none);
  };
  for (const int device : options.devices) {
    if (device >= visible)
      throw InvalidArgument("options", "devices", text("names device ", device, shortage(visible)));
    cuda::open(device);
  }
  if (!options.devices.empty()) return options.devices;

  std::vector<int> devices;
  const auto wanted = static_cast<std::size_t>(options.gpus.value_or(visible));
  for (int device = 0; device < visible && devices.size() < wanted; ++device) {
    try {
      cuda::open(device);
      devices.push_back(device);
    } catch (const DeviceError& error) {  // too old, or another process has it to itself
      why_none = error.what();
    }
  }
  if (options.gpus && devices.size() < wanted) {
    throw InvalidArgument("options", "gpus", text("is ", wanted, shortage(devices.size())));
  }
  return devices;
}

Workers::Workers(const Options& options)
    : joined_(starpu_is_initialized() != 0),
      memory_cap_(options.gpu_memory_mib ? *options.gpu_memory_mib << 20
                                         : std::numeric_limits<Index>::max()) {
  if (joined_) {
    why_no_gpu_ = "the StarPU that the program started has none that this build can use";
  } else {
    // Workers inherit the cores and the signal mask of the thread that starts them.
    std::async(std::launch::async, [&] { start_starpu(with_starpu_variables(options)); }).get();
  }
  try {
    survey();
  } catch (...) {
    if (!joined_) starpu_shutdown();
    throw;
  }
  if (!joined_) idle_cores_.take_over(!gpus_.empty());
}

Workers::~Workers() {
  const IdleCores::Needed to_stop(idle_cores_);
  if (!joined_) starpu_shutdown();
}

void Workers::start_starpu(const Options& options) {
  const Topology topology;
  topology.bind_to_granted_cores();
  block_asynchronous_signals();

  const std::vector<int> devices = choose_devices(options, why_no_gpu_);
  const int gpus = static_cast<int>(devices.size());
  if (gpus == 0 && options.cpus == 0) {
    throw InvalidArgument("options", "cpus", text("is 0, but there is no GPU: ", why_no_gpu_));
  }
  // Each GPU is driven by a core, and must not wait for the caller's thread to get one.
  const int spare_cores = topology.granted_cores() - (gpus > 0 ? gpus + 1 : 0);
  const int most_cpus = std::min(STARPU_MAXCPUS, STARPU_NMAXWORKERS - gpus * lanes_per_gpu);

  has_users_policy_ = options.scheduler.has_value();
  ScopedEnvironment environment;
  const BusModel bus_model(topology, gpus, environment);
  environment.set("STARPU_SCHED", options.scheduler.value_or("dmdas"));
  environment.suggest("STARPU_SILENT", "1");
  environment.suggest("HWLOC_COMPONENTS",
                      "-pci,-gl,-opencl");  // slow plugins; one leaks, one probes X displays
  environment.suggest("STARPU_NWORKER_PER_CUDA", text(lanes_per_gpu));
  environment.suggest("STARPU_CUDA_PIPELINE", "1");  // or a task is bound to a lane before the lane is free
  environment.suggest("STARPU_MINIMUM_CLEAN_BUFFERS", "0");  // or unfinished tiles are copied home
  environment.suggest("STARPU_WORKERS_NOBIND", "1");         // or two processes pin to the same first cores

  starpu_conf conf{};
  starpu_conf_init(&conf);
  starpu_conf_noworker(&conf);
  conf.precedence_over_environment_variables = 1;
  conf.catch_signals = 0;
  conf.bus_calibrate = 0;
  conf.ncpus = std::clamp(options.cpus.value_or(spare_cores), 0, most_cpus);
  conf.ncuda = gpus;
  conf.use_explicit_workers_cuda_gpuid = gpus > 0 ? 1 : 0;
  for (int i = 0; i < STARPU_NMAXWORKERS && gpus > 0; ++i) conf.workers_cuda_gpuid[i] = devices[i % gpus];
  if (const int status = starpu_init(&conf); status != 0) {
    throw Error(text("StarPU cannot start: ", std::strerror(-status)));
  }
  starpu_worker_wait_for_initialisation();  // they read the environment too
}

void Workers::survey() {
  signature_ = current_signature();
  workers_.resize(starpu_worker_get_count());
  for (int id = 0; id < static_cast<int>(workers_.size()); ++id) {
    if (starpu_worker_get_type(id) == STARPU_CPU_WORKER) ++cpus_;
    if (starpu_worker_get_type(id) != STARPU_CUDA_WORKER || !TEGULA_WITH_CUDA) continue;
    const int device = starpu_worker_get_devid(id);
    if (gpus_.empty() || gpus_.back().id != device)
      gpus_.emplace_back(device, starpu_worker_get_memory_node(id));
    workers_[id] = {static_cast<int>(gpus_.size()) - 1, static_cast<int>(gpus_.back().lanes.size())};
    gpus_.back().lanes.push_back(cuda::make_lane(device));
  }
  if (cpus_ == 0 && gpus_.empty()) throw Error("StarPU has no worker that can run our tasks");
  register_tile_interface();
}

bool Workers::still_valid() const {
  return !joined_ || (starpu_is_initialized() != 0 && current_signature() == signature_);
}

Gpu* Workers::gpu_with_id(int device) {
  const auto found =
      std::find_if(gpus_.begin(), gpus_.end(), [&](const Gpu& gpu) { return gpu.id == device; });
  return found == gpus_.end() ? nullptr : &*found;
}

Gpu* Workers::gpu_at_node(unsigned node) {
  const auto found =
      std::find_if(gpus_.begin(), gpus_.end(), [&](const Gpu& gpu) { return gpu.node == node; });
  return found == gpus_.end() ? nullptr : &*found;
}

void Workers::release_memory(bool lanes_too) {
  for (Gpu& gpu : gpus_) {
    gpu.pool.release_unused();
    if (lanes_too) std::fill(gpu.lanes.begin(), gpu.lanes.end(), nullptr);
    if (const std::unique_lock lock(gpu.callers_lane_mutex, std::try_to_lock); lock) gpu.callers_lane.reset();
  }
}

Machine Workers::describe() const {
  Machine machine;
  machine.cpus = cpus_;
  for (const Gpu& gpu : gpus_) machine.devices.push_back(cuda::describe(gpu.id));
  if (gpus_.empty()) machine.why_no_gpu = why_no_gpu_;
  const char* const policy = starpu_sched_get_sched_policy()->policy_name;
  machine.scheduler = policy == nullptr ? "unnamed" : policy;
  machine.joined = joined_;
  return machine;
}

}  // namespace tegula::runtime
