#include "src/runtime/trace/formats.hpp"
#include "src/runtime/trace/json.hpp"

namespace tegula::runtime {
namespace {

using json::seconds;

constexpr int format_version = 1;

void write_device(std::ostream& out, int device, const DeviceUse& use, Clock::duration makespan) {
  json::Object object(out);
  object.add("device", processor_name(device)).add("lanes", use.lanes);
  object.add("busy", seconds(use.busy)).add("idle", seconds(makespan - use.busy));
  json::write_array(object.key("workers"), use.workers, [&](const auto& entry) {
    const auto& [lane, worker] = entry;
    json::Object(out)
        .add("lane", lane)
        .add("tasks", worker.tasks)
        .add("busy", seconds(worker.busy))
        .add("idle", seconds(makespan - worker.busy));
  });
}

void write_span(std::ostream& out, const Span& span, Clock::time_point origin) {
  json::Object object(out);
  object.add("graphs", span.graphs).add("tasks", span.tasks.size()).add("flops", span.flops);
  object.add("start", seconds(span.start - origin)).add("makespan", seconds(span.makespan()));
  object.add("critical_path", seconds(span.critical_path)).add("work_bound", seconds(span.work_bound));
  json::write_array(object.key("devices"), span.devices, [&](const auto& entry) {
    write_device(out, entry.first, entry.second, span.makespan());
  });
  json::write_array(object.key("routes"), span.routes, [&](const auto& entry) {
    const auto& [route, use] = entry;
    json::Object(out)
        .add("from", memory_name(route.first))
        .add("to", memory_name(route.second))
        .add("transfers", use.transfers)
        .add("bytes", use.bytes)
        .add("busy", seconds(use.busy));
  });
  object.add("critical_tasks", span.critical_tasks);
}

}  // namespace

void write_summary(std::ostream& out, const Trace& trace, const Summary& summary) {
  json::Object object(out);
  object.add("version", format_version)
      .add("scheduler", trace.scheduler)
      .add("simulated", trace.is_simulated);
  json::write_array(object.key("processors"), trace.processors, [&](const Trace::Processor& processor) {
    json::Object(out)
        .add("device", processor_name(processor.device))
        .add("workers", processor.workers)
        .add("name", processor.name);
  });
  object.add("graphs", trace.graphs);
  json::write_array(
      object.key("spans"), summary.spans, [&](const Span& span) { write_span(out, span, summary.origin); },
      ",\n");
}

}  // namespace tegula::runtime
