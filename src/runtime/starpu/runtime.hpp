// The lifetime of the runtime: started on first use, asleep between calls, and left behind by fork.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "src/runtime/starpu/exiting.hpp"
#include "tegula/runtime.hpp"

namespace tegula::runtime {

class Record;
class State;
class Workers;

/// While one exists, the runtime is started and stays so.
class Hold {
 public:
  /// Throws NoWorkers if the process cannot have any. A start takes these CUDA devices even if they are
  /// nearly full.
  explicit Hold(std::span<const int> devices = {});
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold();

 private:
  friend class Awake;
  State* state_;
};

/// While one exists, the workers also run. Otherwise they sleep, since an idle StarPU worker spins.
class Awake {
 public:
  Awake();
  Awake(const Awake&) = delete;
  Awake& operator=(const Awake&) = delete;
  ~Awake();

 private:
  Hold hold_;
};

/// For waiting on tasks that were submitted earlier. If the program has paused its own StarPU since, that
/// runs meanwhile: the wait would never end, and a destructor cannot refuse to wait.
class Draining {
 public:
  Draining();
  Draining(const Draining&) = delete;
  Draining& operator=(const Draining&) = delete;
  ~Draining();

 private:
  Engagement engagement_{Engagement::Need::gpus};
  Awake awake_;
  int pauses_ = 0;
};

/// Throws Error if the program has paused its own StarPU. The runtime must be awake.
void require_running();

/// Whether a Hold exists.
bool is_held();

/// Valid while something holds the runtime, or an ActingWorkers names others.
Workers& workers();

/// Gives this thread's workers() another answer while it lives, or with null the runtime's own.
class ActingWorkers {
 public:
  explicit ActingWorkers(Workers* workers);
  ActingWorkers(const ActingWorkers&) = delete;
  ActingWorkers& operator=(const ActingWorkers&) = delete;
  ~ActingWorkers();

 private:
  Workers* before_;
};

/// A CUDA device by itself. It does not start the runtime. Null if there is no such device.
std::shared_ptr<Workers> lone_gpu(int device);

/// What has run in this process.
Record& record();

/// Whether this process was forked from one that had the runtime. It then has neither the workers nor
/// CUDA, and calls run in the calling thread.
bool is_forked();

/// The first GPU that the options allow, if any. It does not start the runtime.
std::optional<int> first_device(std::string& why_none);

}  // namespace tegula::runtime
