// What has run: totals, and on request a trace of every task.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tegula/runtime.hpp"

namespace tegula::runtime {

using Clock = std::chrono::steady_clock;

/// A task's run as the host saw it: on a GPU, from its first launch until its end was noticed.
struct Run {
  const char* name = "";
  int device = -1;  ///< -1 for the CPU
  int lane = 0;     ///< or the number of the CPU worker
  Clock::time_point start;
  Clock::time_point end;
};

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
  Statistics totals();
  void reset_totals();

  /// Throws InvalidArgument if the file cannot be written.
  void keep_trace(const std::string& file);
  void drop_trace();
  /// Writes all that has run since keep_trace(), in the Trace Event Format.
  void write_trace();

 private:
  std::mutex mutex_;
  std::map<int, Index> tasks_;
  double submitted_flops_ = 0;
  double finished_flops_ = 0;
  std::vector<StageTime> stages_;
  std::optional<std::string> trace_file_;
  std::vector<Run> runs_;
  bool trace_is_written_ = false;
};

Record& record();

}  // namespace tegula::runtime
