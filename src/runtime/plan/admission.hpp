#pragma once

#include <cmath>
#include <condition_variable>
#include <mutex>

namespace tegula::runtime {

/// A graph's turn to run. Graphs overlap as long as their shares of the GPUs' memory come to no more than 1.
/// Unlike a lock, it may end in another thread than it began in.
class Admission {
 public:
  /// The share of a graph that counts on all of a GPU's memory for a few of its lanes.
  static constexpr double alone = 2;

  explicit Admission(double share) : parts_(std::lround(share * whole)) {
    Turns& all = turns();
    std::unique_lock lock(all.mutex);
    const long ticket = all.arrived++;  // or small graphs could keep a large one out for ever
    all.changed.wait(
        lock, [&] { return all.admitted == ticket && (all.running == 0 || all.parts + parts_ <= whole); });
    ++all.admitted;
    ++all.running;
    all.parts += parts_;
    all.changed.notify_all();
  }

  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;

  ~Admission() {
    Turns& all = turns();
    const std::scoped_lock lock(all.mutex);
    --all.running;
    all.parts -= parts_;
    all.changed.notify_all();
  }

 private:
  static constexpr long whole = 1L << 30;

  struct Turns {
    std::mutex mutex;
    std::condition_variable changed;
    long arrived = 0;
    long admitted = 0;
    int running = 0;
    long parts = 0;
  };

  static Turns& turns() {
    static auto& instance = *new Turns;  // a worker may still come here at exit
    return instance;
  }

  long parts_;
};

}  // namespace tegula::runtime
