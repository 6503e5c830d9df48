// The Trace Event Format. A device is a process and a worker a thread; transfers have a process of their own.
#include <set>

#include "src/runtime/base/text.hpp"
#include "src/runtime/trace/formats.hpp"
#include "src/runtime/trace/json.hpp"

namespace tegula::runtime {
namespace {

using json::microseconds;

constexpr int process_of_transfers = 1000;

int process_of(int device) { return number_of(device) + 2; }

class EventWriter {
 public:
  EventWriter(std::ostream& out, Clock::time_point origin) : out_(out), origin_(origin) {}

  void add(const TracedTask& task, int lane) {
    const Run& run = task.run;
    const int process = process_of(run.device);
    if (processes_.insert(process).second) give_name("process_name", process, 0, processor_name(run.device));
    if (workers_.emplace(process, lane).second) {
      give_name("thread_name", process, lane, text(run.device == the_host ? "worker " : "lane ", lane));
    }
    json::Object event(next_line());
    event.add("ph", "X").add("cat", "task").add("name", run.name).add("pid", process).add("tid", lane);
    event.add("ts", microseconds(run.start - origin_)).add("dur", microseconds(run.end - run.start));
    json::Object args(event.key("args"));
    args.add("number", task.number).add("graph", task.graph).add("stage", task.stage);
    args.add("flops", task.flops).add("bytes", task.bytes).add("steps", task.steps);
    args.add("single", task.single).add("rank", task.rank).add("after", task.after);
  }

  void add(const Transfer& transfer) {
    const std::string from = memory_name(transfer.from);
    const std::string to = memory_name(transfer.to);
    const std::string route = from + " to " + to;
    const int thread = thread_for(route, transfer);
    json::Object event(next_line());
    event.add("ph", "X").add("cat", "transfer").add("name", route);
    event.add("pid", process_of_transfers).add("tid", thread);
    event.add("ts", microseconds(transfer.start - origin_));
    event.add("dur", microseconds(transfer.end - transfer.start));
    json::Object(event.key("args")).add("from", from).add("to", to).add("bytes", transfer.bytes);
  }

 private:
  struct Track {
    int thread;
    Clock::time_point busy_until;
  };

  std::ostream& next_line() { return out_ << std::exchange(separator_, ",\n"); }

  void give_name(const char* what, int process, int thread, const std::string& name) {
    json::Object event(next_line());
    event.add("ph", "M").add("name", what).add("pid", process).add("tid", thread);
    json::Object(event.key("args")).add("name", name);
  }

  /// Perfetto drops events that partly overlap on a thread, so a route gets as many as it needs.
  int thread_for(const std::string& route, const Transfer& transfer) {
    std::vector<Track>& tracks = tracks_[route];
    for (Track& track : tracks) {
      if (track.busy_until > transfer.start) continue;
      track.busy_until = transfer.end;
      return track.thread;
    }
    if (track_count_ == 0) give_name("process_name", process_of_transfers, 0, "transfers");
    tracks.push_back({++track_count_, transfer.end});
    give_name("thread_name", process_of_transfers, track_count_, route);
    return track_count_;
  }

  std::ostream& out_;
  Clock::time_point origin_;
  const char* separator_ = "\n";
  std::set<int> processes_;
  std::set<std::pair<int, int>> workers_;
  std::map<std::string, std::vector<Track>> tracks_;
  int track_count_ = 0;
};

}  // namespace

void write_perfetto(std::ostream& out, const Trace& trace, const Summary& summary) {
  out << R"({"traceEvents": [)";
  EventWriter events(out, summary.origin);
  for (const Span& span : summary.spans) {
    for (const auto& [task, lane] : span.tasks) events.add(*task, lane);
    for (const Transfer* transfer : span.transfers) events.add(*transfer);
  }
  out << "\n],\n\"otherData\": ";
  write_summary(out, trace, summary);
  out << "}\n";
}

}  // namespace tegula::runtime
