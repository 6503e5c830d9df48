// What has run: totals, and on request a trace of every task and transfer.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "src/runtime/trace/trace.hpp"
#include "src/runtime/trace/trace_file.hpp"
#include "tegula/runtime.hpp"

namespace tegula::runtime {

/// When each stage of one graph began and ended.
class StageClock {
 public:
  void add(const char* stage, const Run& run);
  /// In the order in which they ended. Each counts from the end of the one before.
  std::vector<StageTime> times();

 private:
  std::mutex mutex_;
  std::vector<Run> stages_;
};

class Record {
 public:
  void finished(const std::vector<StageTime>& stages);
  void submitted(double flops);
  void finished(const Run& run, double flops);
  void moved(const Transfer& transfer);
  Statistics totals();
  void reset_totals();

  /// For the time when the process starts: a trace that is put there later is another process's.
  void foresee_trace(const std::string& file);
  /// Throws InvalidArgument if the file cannot be written.
  void keep_trace(const std::string& file);
  void drop_trace();
  bool is_tracing() const { return is_tracing_; }
  void describe_workers(const Machine& machine, bool is_simulated);
  /// Gives that many tasks their numbers and their graph's, and has `describe` fill in more, in their order.
  /// It is called for one graph at a time.
  std::vector<TracedTask> add_graph(const char* routine, Index tasks,
                                    const std::function<void(Index place, TracedTask& task)>& describe);
  void finished(TracedTask task);
  /// Writes all that has run since keep_trace().
  void write_trace();

 private:
  std::mutex mutex_;
  std::map<int, Index> tasks_;
  Statistics totals_;  ///< but for the tasks and the memory
  std::atomic<bool> is_tracing_ = false;
  std::map<std::filesystem::path, TraceFile> files_;  ///< all that have been named
  TraceFile* trace_file_ = nullptr;
  Trace trace_;
  Index numbered_tasks_ = 0;
  bool trace_is_written_ = false;
};

}  // namespace tegula::runtime
