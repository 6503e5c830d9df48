// The cores and GPUs that run tasks.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "src/runtime/device/gpu.hpp"
#include "src/runtime/settings/options.hpp"
#include "src/runtime/starpu/start.hpp"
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
  /// One CUDA device without StarPU, whose kernels the calling threads queue themselves.
  Workers(const Options& options, int device);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// A program may stop its StarPU between two calls, or start it again with other workers.
  bool still_valid() const;
  /// Whether the program has reset one of the CUDA devices.
  bool has_lost_a_context() const;

  bool joined() const { return joined_; }
  bool is_lone_gpu() const { return is_lone_gpu_; }
  const std::string& why_no_gpu() const { return start_.why_no_gpu; }
  /// Whether the user chose the policy, and so expects it to see every task.
  bool has_users_policy() const { return joined_ || start_.options.scheduler; }
  bool uses_history_models() const { return start_.options.history_models.value_or(false); }
  std::optional<bool> wants_emulation() const { return wants_emulation_; }
  const Profile& profile() const { return start_.profile.profile; }
  int cpus() const { return cpus_; }
  const Crowding& crowding() const { return start_.crowding; }
  std::deque<Gpu>& gpus() { return gpus_; }
  bool has_opencl() const { return !gpus_.empty() && gpus_.front().opencl; }
  const Worker& worker(unsigned id) const { return workers_[id]; }
  /// Null if there is no such GPU among the workers.
  Gpu* gpu_with_id(int device);
  Gpu* gpu_at_node(unsigned node);

  /// The most that tiles and scratch may take on one GPU.
  Index memory_cap() const;
  void release_memory(bool lanes_too);

  Machine describe() const;

 private:
  void survey(const Options& options);
  void bind_near_gpus();

  std::optional<bool> wants_emulation_ = runtime::wants_emulation();
  bool joined_ = false;
  bool is_lone_gpu_ = false;
  Start start_;
  std::vector<int> signature_;  ///< of StarPU's workers, by which still_valid() knows them
  int cpus_ = 0;
  std::deque<Gpu> gpus_;
  std::vector<Worker> workers_;
};

}  // namespace tegula::runtime
