#include "src/runtime/trace/quoting.hpp"

#include <bit>

namespace tegula::runtime {
namespace {

/// The length of the character beyond ASCII with which the bytes begin, or 0 if they are not UTF-8.
std::size_t length_of_character(std::string_view bytes) {
  const auto first = static_cast<unsigned char>(bytes[0]);
  const std::size_t length = std::countl_one(first);
  if (length < 2 || length > 4 || length > bytes.size()) return 0;
  char32_t code = first & (0x7f >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr char32_t lowest[] = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= lowest[length - 2] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

std::string quote(std::string_view bytes, std::string (*escape_ascii)(char)) {
  std::string result = "\"";
  while (!bytes.empty()) {
    std::size_t length = 1;
    if ((bytes[0] & 0x80) == 0) {
      result += escape_ascii(bytes[0]);
    } else if (const std::size_t valid = length_of_character(bytes)) {
      length = valid;
      result += bytes.substr(0, length);
    } else {
      result += "\xef\xbf\xbd";
    }
    bytes.remove_prefix(length);
  }
  return result + '"';
}

std::string escape_for_json(char c) {
  constexpr std::string_view digits = "0123456789abcdef";
  if (c == '"' || c == '\\') return {'\\', c};
  if (c < ' ' || c == '<') return {'\\', 'u', '0', '0', digits[c / 16], digits[c % 16]};
  return {c};
}

std::string escape_for_dot(char c) {
  if (c == '"' || c == '\\') return {'\\', c};
  if (c == '&') return "&amp;";
  if (c == '\n') return "\\n";
  return {c < ' ' ? ' ' : c};
}

}  // namespace

std::string quoted_for_json(std::string_view bytes) { return quote(bytes, escape_for_json); }

std::string quoted_for_dot(std::string_view bytes) { return quote(bytes, escape_for_dot); }

}  // namespace tegula::runtime
