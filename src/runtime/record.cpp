#include "src/runtime/record.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <utility>

#include "src/runtime/text.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {
namespace {

std::string device_name(int device) { return device < 0 ? "cpu" : text("cuda", device); }

void write_events(std::ostream& out, const std::vector<Run>& runs) {
  Clock::time_point origin = Clock::time_point::max();
  std::set<int> devices;
  for (const Run& run : runs) {
    origin = std::min(origin, run.start);
    devices.insert(run.device);
  }
  const auto microseconds = [](Clock::duration span) {
    return std::chrono::duration<double, std::micro>(span).count();
  };
  out.imbue(std::locale::classic());
  out.precision(3);
  out << std::fixed << R"({"traceEvents": [)";
  const char* separator = "\n";
  for (const int device : devices) {
    out << std::exchange(separator, ",\n") << R"({"ph": "M", "name": "process_name", "pid": )" << device + 2
        << R"(, "args": {"name": ")" << device_name(device) << R"("}})";
  }
  for (const Run& run : runs) {
    out << separator << R"({"ph": "X", "name": ")" << run.name << R"(", "pid": )" << run.device + 2
        << R"(, "tid": )" << run.lane << R"(, "ts": )" << microseconds(run.start - origin) << R"(, "dur": )"
        << microseconds(run.end - run.start) << "}";
  }
  out << "\n]}\n";
}

}  // namespace

void StageClock::add(const char* stage, const Run& run) {
  if (stage == nullptr) return;
  const std::scoped_lock lock(mutex_);
  const auto known =
      std::find_if(stages_.begin(), stages_.end(), [&](const Run& span) { return span.name == stage; });
  Run& span = known != stages_.end() ? *known : stages_.emplace_back(run);
  span.name = stage;
  span.start = std::min(span.start, run.start);
  span.end = std::max(span.end, run.end);
}

std::vector<StageTime> StageClock::times() {
  const std::scoped_lock lock(mutex_);
  std::sort(stages_.begin(), stages_.end(), [](const Run& a, const Run& b) { return a.end < b.end; });
  Clock::time_point since = Clock::time_point::max();
  for (const Run& span : stages_) since = std::min(since, span.start);
  std::vector<StageTime> all;
  all.reserve(stages_.size());
  for (const Run& span : stages_) {
    all.push_back({span.name, std::chrono::duration<double>(span.end - since).count()});
    since = span.end;
  }
  return all;
}

void Record::finished(const std::vector<StageTime>& stages) {
  const std::scoped_lock lock(mutex_);
  for (const StageTime& stage : stages) {
    const auto known = std::find_if(stages_.begin(), stages_.end(),
                                    [&](const StageTime& old) { return old.name == stage.name; });
    (known != stages_.end() ? *known : stages_.emplace_back(StageTime{stage.name})).seconds += stage.seconds;
  }
}

void Record::submitted(double flops) {
  const std::scoped_lock lock(mutex_);
  submitted_flops_ += flops;
}

void Record::finished(const Run& run, double flops) {
  const std::scoped_lock lock(mutex_);
  ++tasks_[run.device];
  finished_flops_ += flops;
  if (!trace_file_) return;
  runs_.push_back(run);
  trace_is_written_ = false;
}

Statistics Record::totals() {
  const std::scoped_lock lock(mutex_);
  Statistics totals;
  for (const auto& [device, count] : tasks_) totals.tasks[device_name(device)] = count;
  totals.submitted_flops = submitted_flops_;
  totals.finished_flops = finished_flops_;
  totals.stages = stages_;
  return totals;
}

void Record::reset_totals() {
  const std::scoped_lock lock(mutex_);
  tasks_.clear();
  stages_.clear();
  submitted_flops_ = finished_flops_ = 0;
}

void Record::keep_trace(const std::string& file) {
  const std::filesystem::path path = std::filesystem::absolute(file);  // the program may change its folder
  if (access(path.parent_path().c_str(), W_OK | X_OK) != 0) {
    throw InvalidArgument("options", "trace",
                          text("is '", file, "', which cannot be written: ", std::strerror(errno)));
  }
  const std::scoped_lock lock(mutex_);
  if (!trace_file_) trace_file_ = path;
}

void Record::drop_trace() {
  const std::scoped_lock lock(mutex_);
  trace_file_.reset();
  runs_ = {};
}

void Record::write_trace() {
  const std::scoped_lock lock(mutex_);
  if (!trace_file_ || runs_.empty() || std::exchange(trace_is_written_, true)) return;
  const std::string partial = text(*trace_file_, ".", getpid(), ".partial");
  std::ofstream out(partial);
  write_events(out, runs_);
  out.close();
  if (out && std::rename(partial.c_str(), trace_file_->c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  unlink(partial.c_str());
  throw Error(text("cannot write the trace '", *trace_file_, "': ", cause));
}

}  // namespace tegula::runtime
