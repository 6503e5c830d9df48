// What one cell of a table holds.
#pragma once

#include <complex>
#include <optional>
#include <string_view>

namespace tegula::cli {

struct CellValue {
  std::complex<double> value;
  bool complex = false;
  bool pair = false;  ///< written as (re,im)
};

/// A real or complex number with the given decimal mark. The other mark, an apostrophe or a space may part
/// the digits before it into threes.
std::optional<CellValue> parse_cell(std::string_view text, bool decimal_comma);

/// With either decimal mark.
bool is_number(std::string_view text);

/// Whether the text stands for a value that is absent or could not be computed, as NA and #DIV/0! do.
bool is_missing(std::string_view text);

/// Whether the text can name a row or a column: a word, a date or a time, but no mistyped or missing number.
bool is_name(std::string_view text);

/// Whether the text is this whole number in plain digits.
bool spells(std::string_view text, std::ptrdiff_t number);

}  // namespace tegula::cli
