// The runtime behind the routines. It starts by itself on first use, so a program needs none of this.
// Any thread may call these functions.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tegula/types.hpp"

struct starpu_sched_policy;  // NOLINT(readability-identifier-naming): StarPU's name

#pragma GCC visibility push(default)
namespace tegula {

/// A field that is left unset comes from the environment variable named beside it, or else is chosen
/// by the library.
struct Options {
  /// TEGULA_TILE: the tile size. Setting it sends even the smallest problem through the scheduler.
  std::optional<Index> tile = {};
  /// TEGULA_BACKEND: "cuda" or "opencl", of which it must then have a device unless `gpus` is 0. OpenCL takes
  /// its CPU devices where it has no GPU. By default it is CUDA, unless only OpenCL has a GPU.
  std::optional<std::string> backend = {};
  /// TEGULA_CPUS: how many CPU cores run tasks; 0 leaves all work to the GPUs, but for what OpenCL devices
  /// cannot do.
  std::optional<int> cpus = {};
  /// TEGULA_GPUS: how many GPUs run tasks, from the first; 0 opens none.
  std::optional<int> gpus = {};
  /// TEGULA_DEVICES, such as "0,2": which devices of the back end run tasks. It excludes `gpus`.
  std::vector<int> devices = {};
  /// TEGULA_GPU_MEMORY: the most MiB that tiles and scratch take on each GPU, beside the caller's arrays.
  std::optional<Index> gpu_memory_mib = {};
  /// TEGULA_STREAMS: how many tasks each CUDA device runs at once.
  std::optional<int> streams = {};
  /// TEGULA_SCHEDULER: the name of one of StarPU's scheduling policies, or of a registered one.
  std::optional<std::string> scheduler = {};
  /// TEGULA_TRACE: a file for every task and transfer: .json for Perfetto, .dot for the graph, or .html for a
  /// browser. It is written by shutdown(), or at exit.
  std::optional<std::string> trace = {};
  /// TEGULA_VERBOSE=1: print a line to standard error for each call.
  std::optional<bool> verbose = {};
  /// TEGULA_DETERMINISTIC=1: the same call gives the same bits on the same hardware, whatever else runs
  /// there.
  std::optional<bool> deterministic = {};
  /// TEGULA_PROFILE: the file of a tuning profile, or "none", in place of this host's own.
  std::optional<std::string> profile = {};

  // Switches for experiments with schedulers.

  /// TEGULA_PLACEMENT=0: the policy may give any task to any worker.
  std::optional<bool> placement = {};
  /// TEGULA_PRIORITIES=0: all tasks have one priority, and none overtakes another on a GPU.
  std::optional<bool> priorities = {};
  /// TEGULA_SHORTCUTS=0: small problems are tiled as large ones are, and go through the scheduler.
  std::optional<bool> shortcuts = {};
  /// TEGULA_HISTORY_MODELS=1: the policy expects the times that StarPU has measured, not our formulas.
  std::optional<bool> history_models = {};
};

/// Makes the program's own StarPU policy known by its `policy_name`, for Options::scheduler. It must last as
/// long as the process. Throws InvalidArgument if another policy has that name.
void register_scheduler(starpu_sched_policy& policy);

/// Replaces the options. A change to anything but `tile`, `verbose`, `deterministic`, `placement`,
/// `priorities` and `shortcuts` implies shutdown().
/// An illegal value throws InvalidArgument, here or, if only the machine can tell, when the runtime starts.
void configure(const Options& options);

/// The options in force: those of configure(), completed from the environment.
Options options();

/// Starts the runtime now, so that no later call pays for it. If the program has started StarPU, the
/// library joins it and uses its workers and its scheduler. If the process's limits allow no workers, calls
/// on host memory run in the calling thread, and Machine::why_no_gpu names the limit.
void start();

/// Frees the GPU memory that is kept from one call to the next.
void release_memory();

/// Stops the workers and frees all memory; the next call starts afresh. A StarPU that the program started
/// keeps running. Throws Error while a call is running or a tile matrix has not been waited for.
void shutdown();

struct Device {
  int id = 0;  ///< its number in its back end
  std::string name;
  std::size_t total_bytes = 0;
  std::size_t free_bytes = 0;  ///< an estimate with OpenCL
  int streams = 0;
  /// The logical CPUs, such as "0-15", to which its threads are bound; empty if none are nearer than others.
  std::string near_cpus = {};
  bool has_double = true;  ///< without it, tasks in double precision run on the cores
};

struct Machine {
  int cpus = 0;                 ///< cores that run tasks
  std::vector<Device> devices;  ///< GPUs that run tasks
  std::string backend;          ///< theirs: "cuda" or "opencl"; empty if there are none
  std::string why_no_gpu;       ///< the reason, when `devices` is empty
  std::string scheduler;
  bool joined = false;  ///< whether the program started StarPU
  std::string starpu_version;
  std::string cuda_version;     ///< of the toolkit; empty in a build without CUDA
  std::string clblast_version;  ///< empty in a build without OpenCL
  std::string profile;          ///< the file of the tuning profile in use; empty if there is none
  std::string why_no_profile;   ///< the reason, if there is a file and it is ignored

  /// Those on which the caller's matrices may lie. With OpenCL they lie on the host.
  std::vector<Device> cuda_devices() const { return backend == "cuda" ? devices : std::vector<Device>(); }
};

/// What the runtime works with. Starts it.
Machine machine();

/// A part of an eigensolver or a reduction, such as "band".
struct StageTime {
  std::string name;
  /// From the end of the stage before to its own, summed over the calls. A call's stages add up to its time
  /// on the workers, also where they overlap.
  double seconds = 0;
};

/// Totals since the last reset_statistics(). They may be read while calls run, as for a progress bar.
struct Statistics {
  std::map<std::string, Index>
      tasks;  ///< finished tasks on "cpu", "cuda0", "opencl0", ...; no entry for none
  double submitted_flops = 0;
  double finished_flops = 0;
  std::size_t gpu_bytes = 0;       ///< tiles and scratch that are held now, on all GPUs together
  std::size_t peak_gpu_bytes = 0;  ///< the most that one GPU has held
  std::vector<StageTime> stages;   ///< of the finished calls, in the order in which they first ended
  std::size_t bytes_to_gpus = 0;   ///< of tiles, from the host
  std::size_t bytes_from_gpus = 0;
  std::size_t bytes_between_gpus = 0;
};

Statistics statistics();
void reset_statistics();

/// The library's version, such as "0.1.0".
std::string version();

}  // namespace tegula
#pragma GCC visibility pop
