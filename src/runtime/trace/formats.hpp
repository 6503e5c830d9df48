// The writers of the formats. Their stream has the classic locale and prints 15 digits.
#pragma once

#include <ostream>

#include "src/runtime/trace/summary.hpp"

namespace tegula::runtime {

void write_perfetto(std::ostream& out, const Trace& trace, const Summary& summary);
void write_dot(std::ostream& out, const Trace& trace, const Summary& summary);
void write_page(std::ostream& out, const Trace& trace, const Summary& summary);

/// A JSON object, which is the same in Perfetto's file and in the page.
void write_summary(std::ostream& out, const Trace& trace, const Summary& summary);

}  // namespace tegula::runtime
