#include "src/cli/io/table_numbers.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "src/cli/io/text_fields.hpp"

namespace tegula::cli {
namespace {

constexpr auto none = std::string_view::npos;
constexpr const char* digits = "0123456789";
constexpr std::string_view typeset_minus = "\u2212";

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of(digits), text.size());
}

/// The bytes of the mark between groups of digits that starts the text, or 0.
std::size_t group_mark_length(std::string_view text, bool decimal_comma) {
  for (const std::string_view mark : {decimal_comma ? "." : ",", "'", " ", "\u00a0", "\u202f", "\u2019"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

std::optional<double> parse_part(std::string_view text, bool decimal_comma) {
  if (!decimal_comma) {
    if (const auto value = parse_real(text)) return value;
  }
  std::string plain;
  if (text.starts_with(typeset_minus) || text.starts_with('-') || text.starts_with('+')) {
    plain += text.starts_with('+') ? '+' : '-';
    text.remove_prefix(text.starts_with(typeset_minus) ? typeset_minus.size() : 1);
  }
  const std::size_t first = leading_digits(text);
  const bool may_have_groups = first >= 1 && first <= 3 && text[0] != '0';
  plain += text.substr(0, first);
  text.remove_prefix(first);
  bool grouped = false;
  while (const std::size_t mark = group_mark_length(text, decimal_comma)) {
    if (!may_have_groups || leading_digits(text.substr(mark)) != 3) return std::nullopt;
    plain += text.substr(mark, 3);
    text.remove_prefix(mark + 3);
    grouped = true;
  }
  if (grouped && text.find_first_of("eEdD") != none) return std::nullopt;
  if (text.find(decimal_comma ? '.' : ',') != none) return std::nullopt;
  plain += text;
  std::replace(plain.begin(), plain.end(), ',', '.');
  return parse_real(plain);
}

std::optional<CellValue> join(std::optional<double> real, std::optional<double> imaginary, bool pair) {
  if (!real || !imaginary) return std::nullopt;
  return CellValue{{*real, *imaginary}, true, pair};
}

/// The text is that of 1+2j or 2j, without the letter.
std::optional<CellValue> parse_sum(std::string_view text, bool decimal_comma) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if ((text[at] != '+' && text[at] != '-') || std::string_view("eEdD").find(text[at - 1]) != none) continue;
    // Older versions of numpy.savetxt write 1+-2j.
    const auto imaginary = parse_part(trim(text.substr(at + 1)), decimal_comma);
    if (!imaginary) return std::nullopt;
    return join(parse_part(trim(text.substr(0, at)), decimal_comma),
                text[at] == '-' ? -*imaginary : *imaginary, false);
  }
  return join(0, parse_part(text, decimal_comma), false);
}

}  // namespace

std::optional<CellValue> parse_cell(std::string_view text, bool decimal_comma) {
  const bool enclosed = text.starts_with('(') && text.ends_with(')');
  if (enclosed) text = trim(text.substr(1, text.size() - 2));
  if (text.ends_with("im")) return parse_sum(text.substr(0, text.size() - 2), decimal_comma);  // Julia
  if (text.ends_with('j') || text.ends_with('i'))
    return parse_sum(text.substr(0, text.size() - 1), decimal_comma);
  if (enclosed) {
    // One number in parentheses is not taken: accountants mean its negative.
    const std::size_t middle = text.find(decimal_comma ? ';' : ',');
    if (middle == none) return std::nullopt;
    return join(parse_part(trim(text.substr(0, middle)), decimal_comma),
                parse_part(trim(text.substr(middle + 1)), decimal_comma), true);
  }
  const auto value = parse_part(text, decimal_comma);
  return value ? std::optional(CellValue{*value}) : std::nullopt;
}

bool is_number(std::string_view text) { return parse_cell(text, false) || parse_cell(text, true); }

bool is_missing(std::string_view text) {
  constexpr std::array<std::string_view, 16> marks = {
      "na",      "n/a",   "<na>",   "null",  "none",   "missing", "#n/a",   "#div/0!",
      "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv",     "#wert!", "#zahl!"};
  return text.find_first_not_of("*-?.") == none ||
         std::find(marks.begin(), marks.end(), lowercase(text)) != marks.end();
}

bool is_name(std::string_view text) {
  if (is_missing(text) || is_number(text) || lowercase(text) == "true" || lowercase(text) == "false")
    return false;
  const auto count = [&](char c) { return std::count(text.begin(), text.end(), c); };
  if (leading_digits(text) > 0 &&
      (count('-') == 2 || count('/') == 2 || count(':') > 0 || (count('.') == 2 && text.size() == 10))) {
    return true;
  }
  if (text.starts_with("[,") || text.ends_with(",]")) return true;  // as R prints a matrix
  for (const std::string_view sign : {typeset_minus, {"\u20ac"}, {"\u00a3"}}) {
    if (text.starts_with(sign)) return false;
  }
  return leading_digits(text.substr(std::min(text.find_first_not_of("+-.,([{$<>~='"), text.size()))) == 0;
}

bool spells(std::string_view text, std::ptrdiff_t number) { return text == std::to_string(number); }

}  // namespace tegula::cli
