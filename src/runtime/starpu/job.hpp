// Tasks as StarPU gets them. Each kind has its own codelet, so that policies and StarPU's tools can tell
// them apart, but all codelets call the functions of a Job.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "src/runtime/starpu/replica.hpp"
#include "src/runtime/starpu/tile_handle.hpp"
#include "src/runtime/starpu/workers.hpp"

struct starpu_task;  // NOLINT(readability-identifier-naming): StarPU's name

namespace tegula::runtime {

/// The worker that runs a job.
struct Seat {
  unsigned node;
  int lane;                          ///< or the number of the CPU worker
  Gpu* gpu = nullptr;                ///< null on a core
  const Replica* scratch = nullptr;  ///< on a GPU; it means nothing unless the job has asked for scratch
  Stream stream = nullptr;           ///< with CUDA
};

/// StarPU's threads call these, so none may throw.
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  virtual bool may_run_on(const Worker& worker) const = 0;
  /// On a lane of that GPU or, with null, on a core.
  virtual double expected_seconds(const Gpu* gpu) const = 0;
  /// History models expect jobs of one name and one footprint to take the same time.
  virtual std::uint32_t footprint() const = 0;
  /// With CUDA it only queues its kernels in the stream. With OpenCL it waits for them, since StarPU would
  /// not notice their failure.
  virtual void run(const Seat& seat) = 0;
  /// Once its kernels have ended. It is the last call.
  virtual void finish() = 0;

  // Only the default policy calls these.
  /// The job has become ready, and may still change the workers that it may run on. If it returns when it is
  /// due, it is open: it waits for a core that it suits, or until it is given to a GPU.
  virtual std::optional<Index> settle() = 0;
  /// If not, it may go to some GPU.
  virtual bool suits_a_core() = 0;
  /// By its place in Workers::gpus.
  virtual bool may_go_to(int gpu) const = 0;
  virtual void give_to(int gpu) = 0;

 protected:
  /// Adds bytes to a footprint.
  static std::uint32_t hash(const void* bytes, std::size_t count, std::uint32_t so_far);
};

/// Null for a task of the program's.
Job* own_job(const starpu_task* task);

struct TileUse {
  TileHandle tile;
  bool reads;  ///< the entries that the tile had before
  bool writes;
};

/// StarPU's handle on nothing, which only orders the jobs that take it.
struct Token {
  void* handle;
  bool is_written;
};

class Arrival;

struct JobRequest {
  const char* name;  ///< it must last as long as the process
  double flops;
  double rank;                 ///< from 0 to 1; the higher comes first
  std::vector<TileUse> tiles;  ///< each once
  TileHandle scratch;          ///< may be null
  std::vector<Token> tokens;   ///< from Relay::read
  Arrival* awaited;            ///< may be null
};

/// The job runs after those submitted earlier that use its tiles, unless both only read them. If this throws,
/// it does not run.
void submit(Job& job, const JobRequest& request);

/// The moment at which a tile is on the host, as the jobs submitted so far leave it. Later jobs can wait for
/// that without using the tile.
class Arrival {
 public:
  /// Some thread calls `read` while the tile is there, lets the waiting jobs go, and calls `end`. This object
  /// must last until then.
  Arrival(TileHandle tile, std::function<void()> read, std::function<void()> end);

 private:
  friend void submit(Job& job, const JobRequest& request);

  TileHandle tile_;
  std::function<void()> read_;
  std::function<void()> end_;
  /// An empty starpu_task, on which the waiting jobs depend. StarPU would notify a job twice that names it
  /// while it finishes, so it is taken from here, under the lock, before it is submitted.
  void* signal_;
  std::mutex mutex_;
};

}  // namespace tegula::runtime
