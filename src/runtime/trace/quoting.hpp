// Any bytes as a quoted string of a format. What is not UTF-8 becomes the replacement character.
#pragma once

#include <string>
#include <string_view>

namespace tegula::runtime {

/// It may also stand in an HTML script element.
std::string quoted_for_json(std::string_view bytes);
/// As a label, which Graphviz shows as it is. Control characters other than the newline become spaces.
std::string quoted_for_dot(std::string_view bytes);

}  // namespace tegula::runtime
