#include "src/runtime/trace/formats.hpp"

#include <locale>

namespace tegula::runtime {
namespace {

using Writer = void (*)(std::ostream&, const Trace&, const Summary&);

Writer writer_for(std::string_view file) {
  if (file.ends_with(".json")) return write_perfetto;
  if (file.ends_with(".dot")) return write_dot;
  if (file.ends_with(".html")) return write_page;
  return nullptr;
}

}  // namespace

bool has_trace_format(std::string_view file) { return writer_for(file) != nullptr; }

void write_trace(std::ostream& out, std::string_view file, const Trace& trace) {
  out.imbue(std::locale::classic());
  if (const Writer write = writer_for(file)) write(out, trace, summarize(trace));
}

}  // namespace tegula::runtime
