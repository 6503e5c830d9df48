// The cores and GPUs that run tasks: choosing them, starting StarPU on them, and knowing them afterwards.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "src/runtime/cuda.hpp"
#include "src/runtime/idle_cores.hpp"
#include "src/runtime/memory_pool.hpp"
#include "src/runtime/profile.hpp"
#include "src/runtime/staging.hpp"
#include "tegula/runtime.hpp"

namespace tegula::runtime {

struct Gpu {
  Gpu(int device, unsigned memory_node)
      : id(device),
        node(memory_node),
        rates(cuda::rates(device)),
        multiprocessors(cuda::multiprocessors(device)),
        total_bytes(static_cast<Index>(cuda::describe(device).total_bytes)),
        pool(device),
        uploads(device, Staging::Way::up),
        downloads(device, Staging::Way::down) {}

  int id;
  unsigned node;
  cuda::Rates rates;
  cuda::Multiprocessors multiprocessors;
  Index total_bytes;
  std::string near_cpus;
  MemoryPool pool;
  Staging uploads;
  Staging downloads;
  /// One for each StarPU worker of this GPU; null until it is needed again after release_memory().
  std::vector<std::shared_ptr<kernels::Cuda>> lanes;
  /// One more for shortcuts, made when it is first needed.
  std::shared_ptr<kernels::Cuda> callers_lane;
  std::mutex callers_lane_mutex;
};

struct Worker {
  int gpu = -1;  ///< its place in Workers::gpus, or -1 for a CPU core
  int lane = 0;
};

/// The most that this build of StarPU can drive.
int max_gpus();

/// The devices that the options allow and that work. If there are none, `why_none` says why.
std::vector<int> choose_devices(const Options& options, std::string& why_none);

class Workers {
 public:
  /// Joins StarPU if the program has started it, and else starts it and leaves it running.
  explicit Workers(const Options& options);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// A program may stop its StarPU between two calls, or start it again with other workers.
  bool still_valid() const;

  bool joined() const { return joined_; }
  const std::string& why_no_gpu() const { return why_no_gpu_; }
  /// Whether the user chose the policy, and so expects it to see every task.
  bool has_users_policy() const { return has_users_policy_; }
  bool uses_history_models() const { return uses_history_models_; }
  const Profile& profile() const { return profile_.profile; }
  int cpus() const { return cpus_; }
  IdleCores& idle_cores() { return idle_cores_; }
  std::deque<Gpu>& gpus() { return gpus_; }
  const Worker& worker(unsigned id) const { return workers_[id]; }
  /// Null if there is no such GPU among the workers.
  Gpu* gpu_with_id(int device);
  Gpu* gpu_at_node(unsigned node);

  /// The most that tiles and scratch may take on one GPU.
  Index memory_cap() const { return memory_cap_; }
  void release_memory(bool lanes_too);

  Machine describe() const;

 private:
  void start_starpu(const Options& options);
  void survey();
  void bind_near_gpus();

  bool joined_;
  bool has_users_policy_ = true;
  bool uses_history_models_;
  LoadedProfile profile_;
  Index memory_cap_ = 0;
  std::string why_no_gpu_;
  std::vector<int> signature_;
  int cpus_ = 0;
  IdleCores idle_cores_;
  std::deque<Gpu> gpus_;
  std::vector<Worker> workers_;
};

}  // namespace tegula::runtime
