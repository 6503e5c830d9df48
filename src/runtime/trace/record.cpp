#include "src/runtime/trace/record.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "src/runtime/base/text.hpp"
#include "tegula/errors.hpp"

namespace tegula::runtime {

void StageClock::add(const char* stage, const Run& run) {
  if (stage == nullptr) return;
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(stages_, stage, &Run::name);
  Run& span = known != stages_.end() ? *known : stages_.emplace_back(run);
  span.name = stage;
  span.start = std::min(span.start, run.start);
  span.end = std::max(span.end, run.end);
}

std::vector<StageTime> StageClock::times() {
  const std::scoped_lock lock(mutex_);
  std::ranges::sort(stages_, {}, &Run::end);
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
  std::vector<StageTime>& all = totals_.stages;
  for (const StageTime& stage : stages) {
    const auto known = std::ranges::find(all, stage.name, &StageTime::name);
    (known != all.end() ? *known : all.emplace_back(StageTime{stage.name})).seconds += stage.seconds;
  }
}

void Record::submitted(double flops) {
  const std::scoped_lock lock(mutex_);
  totals_.submitted_flops += flops;
}

void Record::finished(const Run& run, double flops) {
  const std::scoped_lock lock(mutex_);
  ++tasks_[run.device];
  totals_.finished_flops += flops;
}

void Record::moved(const Transfer& transfer) {
  const std::scoped_lock lock(mutex_);
  const bool from_gpu = transfer.from != the_host;
  const bool to_gpu = transfer.to != the_host;
  if (from_gpu && to_gpu) totals_.bytes_between_gpus += transfer.bytes;
  if (from_gpu != to_gpu) (to_gpu ? totals_.bytes_to_gpus : totals_.bytes_from_gpus) += transfer.bytes;
  if (trace_file_ == nullptr) return;
  trace_.transfers.push_back(transfer);
  trace_is_written_ = false;
}

Statistics Record::totals() {
  const std::scoped_lock lock(mutex_);
  Statistics totals = totals_;
  for (const auto& [device, count] : tasks_) totals.tasks[processor_name(device)] = count;
  return totals;
}

void Record::reset_totals() {
  const std::scoped_lock lock(mutex_);
  tasks_.clear();
  totals_ = {};
}

void Record::foresee_trace(const std::string& file) {
  std::error_code error;
  const std::filesystem::path path = std::filesystem::absolute(file, error);
  const std::scoped_lock lock(mutex_);
  if (!error) files_.try_emplace(path, path);
}

void Record::keep_trace(const std::string& file) {
  const std::filesystem::path path = std::filesystem::absolute(file);  // the program may change its folder
  if (access(path.parent_path().c_str(), W_OK | X_OK) != 0) {
    throw InvalidArgument("options", "trace",
                          text("is '", file, "', which cannot be written: ", std::strerror(errno)));
  }
  const std::scoped_lock lock(mutex_);
  if (trace_file_ == nullptr) trace_file_ = &files_.try_emplace(path, path).first->second;
  is_tracing_ = true;
}

void Record::drop_trace() {
  const std::scoped_lock lock(mutex_);
  // If the program names the file again, it means whatever is there by then.
  if (trace_file_ != nullptr)
    std::erase_if(files_, [&](const auto& entry) { return &entry.second == trace_file_; });
  trace_file_ = nullptr;
  is_tracing_ = false;
  trace_ = {};
  numbered_tasks_ = 0;
}

void Record::describe_workers(const Machine& machine, bool is_simulated) {
  const std::scoped_lock lock(mutex_);
  trace_.scheduler = machine.scheduler;
  trace_.is_simulated = is_simulated;
  trace_.processors.clear();
  if (machine.cpus > 0) trace_.processors.push_back({the_host, machine.cpus, "CPU"});
  const int first = machine.backend == "opencl" ? first_opencl : 0;
  for (const Device& gpu : machine.devices)
    trace_.processors.push_back({first + gpu.id, gpu.streams, gpu.name});
}

std::vector<TracedTask> Record::add_graph(const char* routine, Index tasks,
                                          const std::function<void(Index, TracedTask&)>& describe) {
  const std::scoped_lock lock(mutex_);
  std::vector<TracedTask> all(tasks);
  for (Index place = 0; place < tasks; ++place) {
    all[place].number = numbered_tasks_++;
    all[place].graph = std::ssize(trace_.graphs);
    describe(place, all[place]);
  }
  trace_.graphs.push_back(routine);
  return all;
}

void Record::finished(TracedTask task) {
  const std::scoped_lock lock(mutex_);
  if (task.graph >= std::ssize(trace_.graphs)) return;  // the trace was dropped while a calling thread ran it
  trace_.tasks.push_back(std::move(task));
  trace_is_written_ = false;
}

void Record::write_trace() {
  const std::scoped_lock lock(mutex_);
  if (trace_file_ == nullptr || trace_.tasks.empty() || std::exchange(trace_is_written_, true)) return;
  trace_file_->write(
      [&](std::ostream& out) { runtime::write_trace(out, trace_file_->path().string(), trace_); });
}

}  // namespace tegula::runtime
