#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace tegula::runtime {

/// A graph's turn to run. Graphs overlap freely, except that one which counts on all of a GPU's memory for
/// a few of its lanes runs alone. Unlike a shared_mutex, it may end in another thread than it began in.
class Admission {
 public:
  explicit Admission(bool alone) {
    Turns& all = turns();
    std::unique_lock lock(all.mutex);
    all.changed.wait(lock, [&] { return all.running == 0 || (!alone && !all.alone); });
    ++all.running;
    all.alone = alone;
  }

  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;

  ~Admission() {
    Turns& all = turns();
    const std::scoped_lock lock(all.mutex);
    --all.running;
    all.changed.notify_all();
  }

  /// Waits until no graph is running, but no longer than `patience`.
  static void await_none(std::chrono::seconds patience) {
    Turns& all = turns();
    std::unique_lock lock(all.mutex);
    all.changed.wait_for(lock, patience, [&] { return all.running == 0; });
  }

 private:
  struct Turns {
    std::mutex mutex;
    std::condition_variable changed;
    int running = 0;
    bool alone = false;
  };

  static Turns& turns() {
    static auto& instance = *new Turns;  // a worker may still come here at exit
    return instance;
  }
};

}  // namespace tegula::runtime
