#include "src/cli/io/text_fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <string>

namespace tegula::cli {

std::string_view trim(std::string_view text) {
  while (const std::size_t length = blank_length(text)) text.remove_prefix(length);
  while (!text.empty()) {
    const std::size_t length = text.ends_with("\xc2\xa0") ? 2 : blank_length(text.substr(text.size() - 1));
    if (length == 0) break;
    text.remove_suffix(length);
  }
  return text;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char c : text) {
    result += std::isprint(c) != 0 ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return result;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 48;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

void split_words(std::string_view text, std::vector<std::string_view>& words) {
  words.clear();
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t gap = at == text.size() ? 1 : blank_length(text.substr(at));
    if (gap > 0 && at > start) words.push_back(text.substr(start, at - start));
    at += std::max<std::size_t>(gap, 1);
    if (gap > 0) start = at;
  }
}

std::optional<double> parse_real(std::string_view word) {
  if (const auto value = parse_plain<double>(word)) return value;

  std::string text(word);
  if (text.empty() || text.find_first_of("xX") != std::string::npos) return std::nullopt;
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == 'D' || c == 'd'; }, 'e');
  // Fortran drops the letter to make room for an exponent's third digit.
  const std::size_t sign = text.find_last_of("+-");
  if (sign != std::string::npos && sign + 4 == text.size() && text.find('.') < sign &&
      text.find_first_of("eE") == std::string::npos) {
    text.insert(sign, 1, 'e');
  }
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);  // The command never leaves the "C" locale.
  return end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<Index> parse_integer(std::string_view word) {
  if (const auto value = parse_plain<Index>(word)) return value;
  const auto real = parse_real(word);
  if (!real || !(std::abs(*real) < 0x1p53) || *real != std::trunc(*real)) return std::nullopt;
  return static_cast<Index>(*real);
}

}  // namespace tegula::cli
