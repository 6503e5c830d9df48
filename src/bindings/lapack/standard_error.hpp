// The standard error with which the process started. Many programs close theirs before they exit, and the
// next file that they open may get its number.
#pragma once

#include <string_view>

namespace tegula::lapack {

/// Notes which file it is. With `keeps_open`, a spare descriptor holds it, which no child inherits.
void note_standard_error(bool keeps_open);

/// It writes nothing if no descriptor leads to that file any more.
void write_to_first_standard_error(std::string_view text);

}  // namespace tegula::lapack
