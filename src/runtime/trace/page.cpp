// page.html, with the trace in it. Tasks and transfers are arrays, which the page's script names.
#include "src/runtime/trace/formats.hpp"
#include "src/runtime/trace/json.hpp"
#include "trace_page.hpp"

namespace tegula::runtime {
namespace {

constexpr std::string_view placeholder = "TRACE_DATA";

template <class First, class... Rest>
void write_row(std::ostream& out, const First& first, const Rest&... rest) {
  json::write(out << '[', first);
  (json::write(out << ',', rest), ...);
  out << ']';
}

Index nanoseconds(Clock::duration time) { return std::chrono::nanoseconds(time).count(); }

void write_events(std::ostream& out, const Span& span) {
  json::Object object(out);
  json::write_array(object.key("tasks"), span.tasks, [&](const PlacedTask& placed) {
    const TracedTask& task = *placed.task;
    const Run& run = task.run;
    write_row(out, nanoseconds(run.start - span.start), nanoseconds(run.end - run.start), run.name,
              run.device, placed.lane, task.number, task.graph, task.stage, task.flops, task.bytes,
              task.after);
  });
  json::write_array(object.key("transfers"), span.transfers, [&](const Transfer* transfer) {
    write_row(out, nanoseconds(transfer->start - span.start), nanoseconds(transfer->end - transfer->start),
              transfer->from, transfer->to, transfer->bytes);
  });
}

}  // namespace

void write_page(std::ostream& out, const Trace& trace, const Summary& summary) {
  const std::string_view page(trace_page, sizeof trace_page);
  const std::size_t place = page.find(placeholder);
  out << page.substr(0, place);
  {
    json::Object data(out);
    write_summary(data.key("summary"), trace, summary);
    json::write_array(
        data.key("events"), summary.spans, [&](const Span& span) { write_events(out, span); }, ",\n");
  }
  out << page.substr(place + placeholder.size());
}

}  // namespace tegula::runtime
