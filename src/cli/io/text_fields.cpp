#include "src/cli/io/text_fields.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

namespace tegula::cli {
namespace {

template <class Number>
std::optional<Number> parse_plain(std::string_view word) {
  Number value = 0;
  const char* end = word.data() + word.size();
  const auto parsed = std::from_chars(word.data(), end, value);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

}  // namespace

void split_words(std::string_view text, std::vector<std::string_view>& words) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; };
  words.clear();
  const char* const end = text.data() + text.size();
  for (const char* at = std::find_if_not(text.data(), end, is_blank); at != end;) {
    const char* after = std::find_if(at, end, is_blank);
    words.emplace_back(at, after);
    at = std::find_if_not(after, end, is_blank);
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
