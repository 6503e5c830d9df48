// A graph on its way through StarPU. Every task is submitted here, so priorities, placement, tracing and
// the capture of errors exist once.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>

#include "src/runtime/graph/graph.hpp"
#include "src/runtime/run/execute.hpp"
#include "src/runtime/run/interruption.hpp"
#include "src/runtime/trace/record.hpp"

namespace tegula::runtime {

class Batch {
 public:
  /// Submits the graph's tasks, or runs them. If it throws, none has run.
  explicit Batch(Graph graph);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  bool is_done() const { return remaining_ == 0; }
  /// In a thread that may be interrupted, waits for the tasks and asks meanwhile. Elsewhere it does nothing.
  void watch();
  /// Waits for the tasks, and brings the graph's temporary results to the host.
  void finish();
  /// finish(), which also throws the first failure of a task.
  void get();

 private:
  struct Job;
  struct Scheduled;

  void announce();
  void throw_if_stopped() const;
  void run_on_core(const Task& task, Place place) const;
  void run_in_calling_thread();
  bool run_by_shortcut();
  void submit_all();
  void submit(Job& job);
  void submit_condition();
  void note(Index task, const Run& run);
  void count_done();
  /// Calls `run` unless the task is to be skipped, and keeps what it throws.
  template <class Action>
  void guard(const Task& task, Action run) noexcept;

  Graph graph_;
  StageClock stages_;
  std::vector<TracedTask> traced_;  ///< one for each task, if there is a trace
  pthread_t submitter_ = pthread_self();
  std::shared_ptr<Interruption> interruption_ = Interruption::of_this_thread();
  std::unique_ptr<Scheduled> scheduled_;
  std::atomic<Index> remaining_ = 0;
  std::atomic<bool> condition_holds_ = true;
  std::mutex finish_mutex_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool all_done_ = false;
  std::exception_ptr failure_;
};

}  // namespace tegula::runtime
