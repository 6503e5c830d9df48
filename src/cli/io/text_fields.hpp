// Words and numbers as programs in C, Fortran, MATLAB and Python print them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "tegula/types.hpp"

namespace tegula::cli {

/// Replaces `words` by those of the text, which blanks and tabs separate.
void split_words(std::string_view text, std::vector<std::string_view>& words);

/// The nearest double, which is infinite if the number is too large. Fortran's 1.5D+3 and 1.5-310 count.
std::optional<double> parse_real(std::string_view word);

/// An integer, also when it is printed as a real, such as 3.000e+00.
std::optional<Index> parse_integer(std::string_view word);

}  // namespace tegula::cli
