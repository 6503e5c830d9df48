// What happens to calls when the process exits. They must come to their right end, since a static destructor
// may join their thread. The cores serve to the last, but the GPUs' drivers are gone before most of the
// program's destructors run. So exit() first waits for the calls that have GPUs, and later calls on host
// memory run in their own threads.
#pragma once

#include <pthread.h>

namespace tegula::runtime {

/// A thread's use of the workers or of CUDA. If there may be GPUs, exit() waits for its end.
class Engagement {
 public:
  enum class Need {
    none,     ///< the thread can do without, and does once exit() has begun
    drivers,  ///< it asks the GPUs' drivers for as long as they are there, and then does without
    gpus,     ///< it has data there, so it is admitted for just as long, and then gets refuse_at_exit()
  };

  explicit Engagement(Need need);
  Engagement(const Engagement&) = delete;
  Engagement& operator=(const Engagement&) = delete;
  ~Engagement();

  explicit operator bool() const { return is_admitted_; }

 private:
  bool is_admitted_ = true;
};

/// Whether that thread has called exit() in the middle of a call, as a signal handler may. Nobody will read
/// the results of its tasks.
bool has_abandoned_its_call(pthread_t thread);

/// For a call that needs a GPU after its driver may have gone. Throws Error, but in other threads than the
/// exiting one only if the process does not end soon, as the exception would probably abort it.
[[noreturn]] void refuse_at_exit();

/// The runtime says whether it has GPUs, or may get some.
void note_gpus(bool are_possible);
/// Follows a driver's start, since the handlers of exit() run in the reverse of their order.
void precede_drivers_at_exit();
/// Counts tasks that have been submitted, or with -1, that have finished.
void count_unfinished_tasks(int change);

}  // namespace tegula::runtime
