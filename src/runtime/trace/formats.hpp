// The writers of the formats. Their stream has the classic locale.
#pragma once

#include <ostream>

#include "src/runtime/trace/summary.hpp"

namespace tegula::runtime {

void write_perfetto(std::ostream& out, const Trace& trace, const Summary& summary);
void write_dot(std::ostream& out, const Trace& trace, const Summary& summary);
void write_page(std::ostream& out, const Trace& trace, const Summary& summary);

/// The text, with the replacement character for any bytes that are not UTF-8.
std::string as_utf8(const std::string& bytes);

}  // namespace tegula::runtime
