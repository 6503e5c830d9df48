// A small graph on device memory takes less time than the way through the scheduler. The calling thread then
// queues its kernels itself, in order, on a lane of the GPU that no worker has.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "src/runtime/plan/admission.hpp"
#include "src/runtime/run/mirroring.hpp"
#include "src/runtime/starpu/workers.hpp"

namespace tegula::runtime {

class Shortcut {
 public:
  /// Null if the scheduler is the better way, or if the lane or the memory is taken. No task of another graph
  /// may be using the arrays.
  static std::unique_ptr<Shortcut> take(const std::deque<Task>& tasks, bool is_sequence);

  Shortcut(const std::deque<Task>& tasks, Gpu& gpu, std::unique_lock<std::mutex> lane)
      : tasks_(tasks), gpu_(gpu), lane_(std::move(lane)), device_(gpu.id) {}
  Shortcut(const Shortcut&) = delete;
  Shortcut& operator=(const Shortcut&) = delete;
  ~Shortcut();

  const Gpu& gpu() const { return gpu_; }
  /// Queues the kernels of the task at that place. At the end of a stage or of the graph, and at the gate, it
  /// waits for them.
  void run(Index place);

 private:
  bool prepare();
  void queue(const Task& task);
  /// Waits for what is queued, and brings the results that belong on the host there.
  void wait();

  const std::deque<Task>& tasks_;
  Gpu& gpu_;
  std::unique_lock<std::mutex> lane_;
  cuda::OnDevice device_;
  Admission admission_{0};
  /// One block of the pool: the scratch, and the mirrors.
  Tile<std::byte> block_;
  Tile<std::byte> scratch_;
  Mirroring mirroring_{tasks_};
  bool is_busy_ = true;  ///< its stream may have work
};

}  // namespace tegula::runtime
