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
#include "src/runtime/schedulers.hpp"
#include "src/runtime/simulation.hpp"
#include "src/runtime/text.hpp"
#include "src/runtime/tile_interface.hpp"

#if TEGULA_WITH_CUDA && !defined(STARPU_USE_CUDA)
#error "A build with CUDA needs a StarPU that was built with CUDA."
#endif

namespace tegula::runtime {
namespace {

/// One for the critical path, and enough others to fill the gaps between each other's kernels.
constexpr int default_lanes = 4;

/// The program's own threads should get its signals.
void block_asynchronous_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF}) sigdelset(&signals, own);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

/// Whether the user tells StarPU where its workers run.
bool is_bound_by_user() { return is_set("STARPU_WORKERS_CPUID") || is_set("STARPU_WORKERS_COREID"); }

std::vector<int> current_signature() {
  std::vector<int> signature;
  for (int id = 0; id < static_cast<int>(starpu_worker_get_count()); ++id) {
    signature.insert(signature.end(), {starpu_worker_get_type(id), starpu_worker_get_devid(id),
                                       static_cast<int>(starpu_worker_get_memory_node(id))});
  }
  return signature;
}

}  // namespace

int max_gpus() { return STARPU_MAXCUDADEVS; }

std::vector<int> choose_devices(const Options& options, std::string& why_none) {
  if (options.gpus == 0) {
    why_none = "the options allow none";
    return {};
  }
  const int visible = std::min(cuda::device_count(why_none), max_gpus());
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
    : joined_(starpu_is_initialized() != 0), uses_history_models_(options.history_models.value_or(false)) {
  const Options all = joined_ ? options : with_starpu_variables(options);
  memory_cap_ = all.gpu_memory_mib ? *all.gpu_memory_mib << 20 : std::numeric_limits<Index>::max();
  if (joined_) {
    why_no_gpu_ = "the StarPU that the program started has none that this build can use";
  } else {
    // Workers inherit the cores and the signal mask of the thread that starts them. SimGrid has one thread.
    std::async(is_simulated ? std::launch::deferred : std::launch::async, [&] { start_starpu(all); }).get();
  }
  try {
    survey();
    if (joined_) {
      std::vector<int> devices;
      devices.reserve(gpus_.size());
      for (const Gpu& gpu : gpus_) devices.push_back(gpu.id);
      profile_ = load_profile(all, devices, cpus_);
    } else if (!is_simulated) {
      bind_near_gpus();
    }
  } catch (...) {
    if (!joined_) starpu_shutdown();
    throw;
  }
  if (!joined_ && !is_simulated) idle_cores_.take_over(!gpus_.empty());
}

Workers::~Workers() {
  const IdleCores::Needed to_stop(idle_cores_);
  if (!joined_) starpu_shutdown();
}

void Workers::start_starpu(const Options& options) {
  const Topology topology;
  if (!is_simulated) {
    topology.bind_to_granted_cores();
    block_asynchronous_signals();
  }

  const std::vector<int> devices = choose_devices(options, why_no_gpu_);
  const int gpus = static_cast<int>(devices.size());
  if (gpus == 0 && options.cpus == 0) {
    throw InvalidArgument("options", "cpus", text("is 0, but there is no GPU: ", why_no_gpu_));
  }
  ScopedEnvironment environment;
  prepare_starpu_variables(environment);
  starpu_conf conf{};
  starpu_conf_init(&conf);
  // Each GPU is driven by a core, and must not wait for the caller's thread to get one.
  const int reserved = (gpus > 0 ? gpus + 1 : 0) + std::max(conf.reserve_ncpus, 0);
  const int cpus = options.cpus.value_or(std::max(topology.granted_cores() - reserved, gpus > 0 ? 0 : 1));
  profile_ = load_profile(options, devices, std::min(cpus, STARPU_MAXCPUS));
  const int lanes = options.streams.value_or(profile().streams.value_or(default_lanes));
  const std::string scheduler = options.scheduler.value_or(profile().scheduler.value_or(default_scheduler));
  has_users_policy_ = options.scheduler.has_value();

  std::optional<BusModel> bus_model;
  if (!uses_history_models_ && !user_keeps_models()) bus_model.emplace(topology, devices, environment);
  environment.set("STARPU_NWORKER_PER_CUDA", text(lanes));
  environment.suggest("STARPU_SILENT", "1");
  environment.suggest("HWLOC_COMPONENTS",
                      "-pci,-gl,-opencl");           // slow plugins; one leaks, one probes X displays
  environment.suggest("STARPU_CUDA_PIPELINE", "1");  // or a task is bound to a lane before the lane is free
  environment.suggest("STARPU_MINIMUM_CLEAN_BUFFERS", "0");  // or unfinished tiles are copied home
  if (!is_bound_by_user())
    environment.suggest("STARPU_WORKERS_NOBIND", "1");  // or two processes pin to the same first cores

  starpu_conf_noworker(&conf);
  conf.precedence_over_environment_variables = 1;
  conf.sched_policy = find_scheduler(scheduler);
  conf.reserve_ncpus = -1;
  if (!is_set("STARPU_CATCH_SIGNALS")) conf.catch_signals = 0;
  if (!is_set("STARPU_CALIBRATE")) conf.calibrate = uses_history_models_ ? 1 : 0;
  conf.ncpus = std::min({cpus, STARPU_MAXCPUS, STARPU_NMAXWORKERS - gpus * lanes});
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
    if (starpu_worker_get_type(id) != STARPU_CUDA_WORKER || !drives_gpus) continue;
    const int device = starpu_worker_get_devid(id);
    if (gpus_.empty() || gpus_.back().id != device)
      gpus_.emplace_back(device, starpu_worker_get_memory_node(id));
    workers_[id] = {static_cast<int>(gpus_.size()) - 1, static_cast<int>(gpus_.back().lanes.size())};
    gpus_.back().lanes.push_back(cuda::make_lane(device));
  }
  if (cpus_ == 0 && gpus_.empty()) throw Error("StarPU has no worker that can run our tasks");
  register_tile_interface();
}

/// One thread drives all lanes of a GPU. The threads that stage its copies inherit its cores, and it
/// allocates their pinned buffers, which Linux puts in its own NUMA node.
void Workers::bind_near_gpus() {
  if (gpus_.empty() || is_bound_by_user() || is_set("STARPU_WORKERS_NOBIND")) return;
  const Topology topology(Topology::With::pci);
  for (unsigned id = 0; id < workers_.size(); ++id) {
    if (workers_[id].gpu < 0 || workers_[id].lane > 0) continue;
    Gpu& gpu = gpus_[workers_[id].gpu];
    gpu.near_cpus = topology.granted_cpus_near(cuda::bus_id(gpu.id));
    if (gpu.near_cpus.empty()) continue;
    std::pair place(&topology, &gpu.near_cpus);
    const auto bind = [](void* argument) {
      const auto [machine, cpus] = *static_cast<decltype(place)*>(argument);
      machine->bind_to(*cpus);
    };
    starpu_execute_on_specific_workers(bind, &place, 1, &id, "tegula_bind");
  }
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
  for (const Gpu& gpu : gpus_) {
    Device& device = machine.devices.emplace_back(cuda::describe(gpu.id));
    device.streams = static_cast<int>(gpu.lanes.size());
    device.near_cpus = gpu.near_cpus;
  }
  if (gpus_.empty()) machine.why_no_gpu = why_no_gpu_;
  const char* const policy = starpu_sched_get_sched_policy()->policy_name;
  machine.scheduler = policy == nullptr ? "unnamed" : policy;
  machine.joined = joined_;
  if (profile_.why_ignored.empty()) machine.profile = profile_.file;
  machine.why_no_profile = profile_.why_ignored;
  return machine;
}

}  // namespace tegula::runtime
