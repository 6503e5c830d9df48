#pragma once

#include <locale>
#include <sstream>
#include <string>

namespace tegula {

/// The parts one after the other, with numbers as C writes them whatever the program's locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

}  // namespace tegula
