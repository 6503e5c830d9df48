#include "src/runtime/starpu/workers.hpp"

#include <pthread.h>
#include <starpu.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <future>
#include <limits>
#include <utility>

#include "src/runtime/base/text.hpp"
#include "src/runtime/device/blas_turns.hpp"
#include "src/runtime/device/devices.hpp"
#include "src/runtime/device/host.hpp"
#include "src/runtime/settings/options.hpp"
#include "src/runtime/starpu/bus_model.hpp"
#include "src/runtime/starpu/embedding.hpp"
#include "src/runtime/starpu/idle_cores.hpp"
#include "src/runtime/starpu/schedulers.hpp"
#include "src/runtime/starpu/simulation.hpp"
#include "src/runtime/starpu/tile_interface.hpp"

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

std::vector<Device> describe_devices(const std::deque<Gpu>& gpus) {
  std::vector<Device> devices(gpus.size());
  std::ranges::transform(gpus, devices.begin(), &Gpu::describe);
  return devices;
}

/// The most threads for which the limits on memory have room. They get no more than half of it, as the call's
/// workspaces come later, and the thread that starts them takes its share too.
int affordable_threads() {
  const std::optional<Index> room = is_simulated ? std::nullopt : host_room();
  if (!room) return STARPU_NMAXWORKERS;
  const Index count = (*room / 2 - thread_bytes()) / (thread_bytes() + blas_buffer_bytes);
  return static_cast<int>(std::clamp<Index>(count, 0, STARPU_NMAXWORKERS));
}

[[noreturn]] void refuse_for_memory() {
  throw NoWorkers("there is no room for workers" + memory_limit_note());
}
[[noreturn]] void refuse_for_threads() { throw NoWorkers("the workers cannot start: " + why_no_thread()); }

/// Workers inherit the cores and the signal mask of the thread that starts them. SimGrid has one thread.
template <class Start>
std::future<void> in_another_thread(Start start) {
  try {
    return std::async(is_simulated ? std::launch::deferred : std::launch::async, start);
  } catch (const std::system_error&) {
    refuse_for_threads();
  }
}

/// In a StarPU that is running already, a lane for which there is no room now is made by its first task.
std::shared_ptr<kernels::Cuda> lane_if_possible(int device) {
  try {
    return cuda::make_lane(device);
  } catch (const DeviceError&) {
    return nullptr;
  }
}

}  // namespace

Workers::Workers(const Options& options, bool joins, std::span<const int> needed)
    : joined_(joins), uses_history_models_(options.history_models.value_or(false)) {
  crowding_.needed.assign(needed.begin(), needed.end());
  if (joined_) {
    limit_memory(options);
    why_no_gpu_ = "the StarPU that the program started has none that this build can use";
  } else {
    const int most_threads = affordable_threads();
    if (most_threads == 0) refuse_for_memory();
    in_another_thread([&] { start_starpu(options, most_threads); }).get();
  }
  try {
    survey(options);
    if (joined_) {
      profile_ = load_profile(options, cpus_, [&] { return describe_devices(gpus_); });
    } else if (!is_simulated && !has_opencl()) {
      bind_near_gpus();
    }
  } catch (...) {
    if (!joined_) leave_starpu();
    throw;
  }
  if (!joined_ && !is_simulated) IdleCores::instance().take_over(!gpus_.empty(), has_opencl());
}

Workers::~Workers() {
  if (joined_) return;
  IdleCores::instance().give_back();
  leave_starpu();
}

void Workers::limit_memory(const Options& options) {
  memory_cap_ = options.gpu_memory_mib ? *options.gpu_memory_mib << 20 : std::numeric_limits<Index>::max();
}

/// False if a device has turned out to be too full.
bool Workers::make_first_lanes(std::span<const int> devices, int lanes) {
  first_lanes_.clear();
  return std::ranges::none_of(devices, [&](int device) {
    return (first_lanes_[device] = crowding_.make_lanes(device, lanes)).empty();
  });
}

void Workers::start_starpu(const Options& given, int most_threads) {
  const Topology topology;
  if (!is_simulated) {
    topology.bind_to_granted_cores();
    block_asynchronous_signals();
  }

  const bool wants_opencl = uses_opencl(given);
  const Options options = with_starpu_variables(given, wants_opencl);
  limit_memory(options);
  crowding_.all_are_needed = options.cpus == 0;
  StarPuVariables variables;
  prepare_starpu_variables(variables);
  if (wants_opencl && options.gpus != 0) opencl::prepare(variables);
  starpu_conf conf{};
  starpu_conf_init(&conf);

  std::vector<int> devices;
  int cpus = 0;
  int lanes = 0;
  do {
    devices = choose_devices(options, wants_opencl, why_no_gpu_, crowding_);
    // Each GPU is driven by a core, and must not wait for the caller's thread to get one. But without double
    // precision on any of them, the cores will have whole problems to solve.
    const bool reserves = std::ranges::any_of(
        devices, [&](int device) { return !wants_opencl || opencl::open(device).has_double; });
    const int reserved =
        (reserves ? static_cast<int>(devices.size()) + 1 : 0) + std::max(conf.reserve_ncpus, 0);
    cpus = std::max(options.cpus.value_or(topology.granted_cores() - reserved),
                    devices.empty() || wants_opencl ? 1 : 0);
    profile_ = load_profile(options, std::min(cpus, STARPU_MAXCPUS), [&] {
      std::vector<Device> described(devices.size());
      std::ranges::transform(devices, described.begin(), wants_opencl ? opencl::open : cuda::describe);
      return described;
    });
    lanes = wants_opencl ? 1 : options.streams.value_or(profile().streams.value_or(default_lanes));
  } while (!wants_opencl && !make_first_lanes(devices, lanes));
  const int gpus = static_cast<int>(devices.size());
  const bool on_opencl = wants_opencl && gpus > 0;
  std::string ignored;
  if (TEGULA_WITH_OPENCL != 0 && !wants_opencl && options.gpus != 0 && cuda::device_count(ignored) == 0)
    why_no_gpu_ += ", and OpenCL has no GPU" + memory_limit_note();
  if (gpus == 0 && options.cpus == 0) {
    if (!crowding_.left_out.empty()) throw crowding_.complaint(crowding_.left_out.begin()->first, true);
    throw InvalidArgument("options", "cpus", text("is 0, but there is no GPU: ", why_no_gpu_));
  }
  const std::string scheduler = options.scheduler.value_or(profile().scheduler.value_or(default_scheduler));
  has_users_policy_ = options.scheduler.has_value();

  const int fewest_threads = gpus + (gpus == 0 || on_opencl ? 1 : 0);
  if (most_threads < fewest_threads) refuse_for_memory();
  cpus = std::min({cpus, STARPU_MAXCPUS, STARPU_NMAXWORKERS - gpus * lanes, most_threads - gpus});
  SpareThreads threads(is_simulated ? 0 : cpus + gpus);
  if (!is_simulated && threads.size() < cpus + gpus) {
    if (threads.size() < fewest_threads) refuse_for_threads();
    threads.keep(std::max(threads.size() / 2, fewest_threads));  // the program may want some too
    cpus = threads.size() - gpus;
  }

  std::optional<BusModel> bus_model;
  if (!uses_history_models_ && !user_keeps_models())
    bus_model.emplace(topology, devices, on_opencl, variables);
  variables.set("STARPU_NWORKER_PER_CUDA", text(lanes));
  variables.suggest("STARPU_SILENT", "1");
  if (!is_set("HWLOC_COMPONENTS")) {  // slow plugins; one leaks, one probes X displays
    variables.set("STARPU_HWLOC_NO_SLOW_PLUGINS", "1");
    variables.set("HWLOC_COMPONENTS", "-pci,-gl,-opencl");  // the same for a stock StarPU
  }
  variables.suggest("STARPU_CUDA_PIPELINE", "1");  // or a task is bound to a lane before the lane is free
  variables.set("STARPU_OPENCL_PIPELINE", "1");
  variables.suggest("STARPU_MINIMUM_CLEAN_BUFFERS", "0");  // or unfinished tiles are copied home
  if (!is_bound_by_user())
    variables.suggest("STARPU_WORKERS_NOBIND", "1");  // or two processes pin to the same first cores

  starpu_conf_noworker(&conf);
  conf.precedence_over_environment_variables = 1;
  conf.sched_policy = find_scheduler(scheduler);
  conf.reserve_ncpus = -1;
  if (!is_set("STARPU_CATCH_SIGNALS")) conf.catch_signals = 0;
  if (!is_set("STARPU_CALIBRATE")) conf.calibrate = uses_history_models_ ? 1 : 0;
  conf.ncpus = cpus;
  (on_opencl ? conf.nopencl : conf.ncuda) = gpus;
  (on_opencl ? conf.use_explicit_workers_opencl_gpuid : conf.use_explicit_workers_cuda_gpuid) =
      gpus > 0 ? 1 : 0;
  unsigned* const ids = std::data(on_opencl ? conf.workers_opencl_gpuid : conf.workers_cuda_gpuid);
  for (int i = 0; i < STARPU_NMAXWORKERS && gpus > 0; ++i) ids[i] = devices[i % gpus];
  if (const int status = start_starpu_on(threads, conf); status != 0) {
    throw Error(text("StarPU cannot start: ", std::strerror(-status)));
  }
  starpu_worker_wait_for_initialisation();  // they read the variables too
  if (on_opencl && std::cmp_less(starpu_opencl_worker_get_count(), gpus)) {
    leave_starpu();
    throw Error("StarPU lists the OpenCL devices once in a process, and an earlier start had it list others");
  }
}

void Workers::survey(const Options& options) {
  signature_ = current_signature();
  workers_.resize(starpu_worker_get_count());
  cpus_ = static_cast<int>(starpu_cpu_worker_get_count());
  const bool on_cuda = drives_gpus && options.backend != "opencl" && starpu_cuda_worker_get_count() > 0;
  const bool on_opencl = TEGULA_WITH_OPENCL != 0 && options.backend != "cuda" && !on_cuda && cpus_ > 0;
  for (int id = 0; id < static_cast<int>(workers_.size()); ++id) {
    const starpu_worker_archtype type = starpu_worker_get_type(id);
    workers_[id].is_core = type == STARPU_CPU_WORKER;
    const bool is_used = on_opencl ? type == STARPU_OPENCL_WORKER : on_cuda && type == STARPU_CUDA_WORKER;
    if (!is_used) continue;
    const int device = (on_opencl ? first_opencl : 0) + starpu_worker_get_devid(id);
    if (gpus_.empty() || gpus_.back().id != device)
      gpus_.emplace_back(device, starpu_worker_get_memory_node(id));
    workers_[id] = {static_cast<int>(gpus_.size()) - 1, static_cast<int>(gpus_.back().lanes.size())};
    CudaLanes& lanes = gpus_.back().lanes;
    const CudaLanes& made = first_lanes_[device];
    lanes.push_back(lanes.size() < made.size() ? made[lanes.size()]
                    : on_opencl                ? nullptr
                                               : lane_if_possible(device));
  }
  first_lanes_.clear();
  if (joined_ && options.backend && options.gpus != 0 && gpus_.empty())
    throw InvalidArgument("options", "backend", text("is '", *options.backend, "', but ", why_no_gpu_));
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

bool Workers::still_valid() const { return current_signature() == signature_; }

bool Workers::has_lost_a_context() const {
  return std::ranges::any_of(gpus_, [](const Gpu& gpu) {
    return !gpu.opencl && cuda::context_number(gpu.id) != gpu.context_number;
  });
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
    if (lanes_too && gpu.opencl) gpu.opencl->release_workspace();
    if (lanes_too) std::fill(gpu.lanes.begin(), gpu.lanes.end(), nullptr);
    if (const std::unique_lock lock(gpu.callers_lane_mutex, std::try_to_lock); lock) gpu.callers_lane.reset();
  }
}

Machine Workers::describe() const {
  Machine machine;
  machine.cpus = cpus_;
  machine.devices = describe_devices(gpus_);
  if (!gpus_.empty()) machine.backend = has_opencl() ? "opencl" : "cuda";
  if (gpus_.empty()) machine.why_no_gpu = why_no_gpu_;
  const char* const policy = starpu_sched_get_sched_policy()->policy_name;
  machine.scheduler = policy == nullptr ? "unnamed" : policy;
  machine.joined = joined_;
  if (profile_.why_ignored.empty()) machine.profile = profile_.file;
  machine.why_no_profile = profile_.why_ignored;
  return machine;
}

}  // namespace tegula::runtime
