// An idle StarPU worker spins. While the GPUs have all the tasks, that would take the cores from the
// threads that stage copies, and from the program. So the CPU workers then sleep. At other times an idle
// one gives way, since the thread that submits the tasks may have no core of its own. So does every worker
// beside OpenCL devices, whose drivers have threads too.
#pragma once

#include <condition_variable>
#include <mutex>

namespace tegula::runtime {

class IdleCores {
 public:
  /// While one exists, the CPU workers look for tasks.
  class Needed {
   public:
    explicit Needed(IdleCores& cores);
    Needed(const Needed&) = delete;
    Needed& operator=(const Needed&) = delete;
    ~Needed();

   private:
    IdleCores& cores_;
  };

  IdleCores() = default;
  IdleCores(const IdleCores&) = delete;
  IdleCores& operator=(const IdleCores&) = delete;
  ~IdleCores();

  /// For a running StarPU. The workers may sleep only beside GPUs, whose threads also serve the host's
  /// memory. It can shut down only while the cores are needed.
  void take_over(bool may_sleep, bool has_opencl);

 private:
  std::mutex mutex_;
  std::condition_variable is_needed_;
  int needs_ = 0;
  int hook_ = -1;
  int polling_hook_ = -1;
};

}  // namespace tegula::runtime
