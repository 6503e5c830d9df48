// Words and numbers as programs in C, Fortran, MATLAB and Python print them.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tegula/types.hpp"

namespace tegula::cli {

/// The bytes of the blank that starts the text, or 0. Text pasted from a web page has no-break spaces.
inline std::size_t blank_length(std::string_view text) {
  const char c = text.empty() ? '\0' : text.front();
  if (c == ' ' || c == '\t' || c == '\f' || c == '\v') return 1;
  return text.starts_with("\xc2\xa0") ? 2 : 0;
}

/// Without the blanks at either end.
std::string_view trim(std::string_view text);

std::string lowercase(std::string_view text);

/// Text from a file, with all but printable ASCII escaped, so that it cannot command a terminal.
std::string printable(std::string_view text);

/// Text from a file, made fit for a message: printable, shortened and quoted.
std::string quote(std::string_view text);

/// Replaces `words` by those of the text, which blanks and tabs separate.
void split_words(std::string_view text, std::vector<std::string_view>& words);

/// The whole word as std::from_chars reads it: in decimal, and without a plus sign.
template <class Number>
std::optional<Number> parse_plain(std::string_view word) {
  Number value = 0;
  const char* end = word.data() + word.size();
  const auto parsed = std::from_chars(word.data(), end, value);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

/// The nearest double, which is infinite if the number is too large. Fortran's 1.5D+3 and 1.5-310 count.
std::optional<double> parse_real(std::string_view word);

/// An integer, also when it is printed as a real, such as 3.000e+00.
std::optional<Index> parse_integer(std::string_view word);

}  // namespace tegula::cli
