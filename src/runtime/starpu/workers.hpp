// The cores and GPUs that run tasks: starting StarPU on them, and knowing them afterwards.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "src/runtime/device/crowding.hpp"
#include "src/runtime/device/gpu.hpp"
#include "src/runtime/settings/profile.hpp"
#include "tegula/runtime.hpp"

namespace tegula::runtime {

struct Worker {
  int gpu = -1;  ///< its place in Workers::gpus, or -1
  int lane = 0;
  bool is_core = false;  ///< the program's own StarPU may have workers that are neither
};

class Workers {
 public:
  /// Takes those of the StarPU that the caller has joined, or else starts it and leaves it running. That
  /// throws NoWorkers if the process's limits allow none. `needed` are CUDA devices with the caller's data.
  Workers(const Options& options, bool joins, std::span<const int> needed);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// A program may stop its StarPU between two calls, or start it again with other workers.
  bool still_valid() const;
  /// Whether the program has reset one of the CUDA devices.
  bool has_lost_a_context() const;

  bool joined() const { return joined_; }
  const std::string& why_no_gpu() const { return why_no_gpu_; }
  /// Whether the user chose the policy, and so expects it to see every task.
  bool has_users_policy() const { return has_users_policy_; }
  bool uses_history_models() const { return uses_history_models_; }
  const Profile& profile() const { return profile_.profile; }
  int cpus() const { return cpus_; }
  const Crowding& crowding() const { return crowding_; }
  std::deque<Gpu>& gpus() { return gpus_; }
  bool has_opencl() const { return !gpus_.empty() && gpus_.front().opencl; }
  const Worker& worker(unsigned id) const { return workers_[id]; }
  /// Null if there is no such GPU among the workers.
  Gpu* gpu_with_id(int device);
  Gpu* gpu_at_node(unsigned node);

  /// The most that tiles and scratch may take on one GPU.
  Index memory_cap() const { return memory_cap_; }
  void release_memory(bool lanes_too);

  Machine describe() const;

 private:
  void start_starpu(const Options& given, int most_threads);
  bool make_first_lanes(std::span<const int> devices, int lanes);
  void survey(const Options& options);
  void bind_near_gpus();
  void limit_memory(const Options& options);

  bool joined_;
  bool has_users_policy_ = true;
  bool uses_history_models_;
  LoadedProfile profile_;
  Index memory_cap_ = 0;
  std::string why_no_gpu_;
  std::vector<int> signature_;
  int cpus_ = 0;
  Crowding crowding_;
  std::map<int, CudaLanes> first_lanes_;  ///< by device, from the start until survey() hands them out
  std::deque<Gpu> gpus_;
  std::vector<Worker> workers_;
};

}  // namespace tegula::runtime
