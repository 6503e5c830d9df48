// The runtime behind the routines. It starts by itself on first use, so a program needs none of this.
// Any thread may call these functions.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tegula/types.hpp"

#pragma GCC visibility push(default)
namespace tegula {

/// A field that is left unset comes from the environment variable named beside it, or else is chosen
/// by the library.
struct Options {
  /// TEGULA_TILE: the tile size. Setting it sends even the smallest problem through the scheduler.
  std::optional<Index> tile = {};
  /// TEGULA_CPUS: how many CPU cores run tasks; 0 leaves all work to the GPUs.
  std::optional<int> cpus = {};
  /// TEGULA_GPUS: how many GPUs run tasks, from the first; 0 opens none.
  std::optional<int> gpus = {};
  /// TEGULA_DEVICES, such as "0,2": which CUDA devices run tasks. It excludes `gpus`.
  std::vector<int> devices = {};
  /// TEGULA_GPU_MEMORY: the most MiB that tiles and scratch take on each GPU, beside the caller's arrays.
  std::optional<Index> gpu_memory_mib = {};
  /// TEGULA_SCHEDULER: the name of a StarPU scheduling policy.
  std::optional<std::string> scheduler = {};
  /// TEGULA_TRACE: a .json file for Perfetto, with every task. It is written by shutdown(), or at exit.
  std::optional<std::string> trace = {};
  /// TEGULA_VERBOSE=1: print a line to standard error for each call.
  std::optional<bool> verbose = {};
  /// TEGULA_DETERMINISTIC=1: the same call gives the same bits on the same hardware, whatever else runs
  /// there.
  std::optional<bool> deterministic = {};
};

/// Replaces the options. A change to anything but `tile`, `verbose` and `deterministic` implies shutdown().
/// An illegal value throws InvalidArgument, here or, if only the machine can tell, when the runtime starts.
void configure(const Options& options);

/// The options in force: those of configure(), completed from the environment.
Options options();

/// Starts the runtime now, so that no later call pays for it. If the program has started StarPU, the
/// library joins it and uses its workers and its scheduler. A program that wants to start StarPU later must
/// call shutdown() first, or it would share ours, which is paused between calls.
void start();

/// Frees the GPU memory that is kept from one call to the next.
void release_memory();

/// Stops the workers and frees all memory; the next call starts afresh. A StarPU that the program started
/// keeps running. Throws Error while a call is running or a tile matrix has not been waited for.
void shutdown();

struct Device {
  int id = 0;  ///< CUDA's number for it
  std::string name;
  std::size_t total_bytes = 0;
  std::size_t free_bytes = 0;
};

struct Machine {
  int cpus = 0;                 ///< cores that run tasks
  std::vector<Device> devices;  ///< GPUs that run tasks
  std::string why_no_gpu;       ///< the reason, when `devices` is empty
  std::string scheduler;
  bool joined = false;  ///< whether the program started StarPU
  std::string starpu_version;
  std::string cuda_version;  ///< of the toolkit; empty in a build without CUDA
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
  std::map<std::string, Index> tasks;  ///< finished tasks on "cpu", "cuda0", ...; no entry for none
  double submitted_flops = 0;
  double finished_flops = 0;
  std::size_t gpu_bytes = 0;       ///< tiles and scratch that are held now, on all GPUs together
  std::size_t peak_gpu_bytes = 0;  ///< the most that one GPU has held
  std::vector<StageTime> stages;   ///< of the finished calls, in the order in which they first ended
};

Statistics statistics();
void reset_statistics();

/// The library's version, such as "0.1.0".
std::string version();

}  // namespace tegula
#pragma GCC visibility pop
