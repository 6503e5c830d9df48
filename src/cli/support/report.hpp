// Lines that the reports of several commands share.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "tegula/types.hpp"

namespace tegula::cli {

/// A relative error, and the same over what rounding explains.
struct RelativeError {
  double plain = 0;
  double scaled = 0;
};

/// Prints nothing without an error.
void print_error(std::FILE* stream, const char* label, const std::optional<RelativeError>& error);

/// The first and last few values, under their name.
void print_values(std::FILE* stream, const char* name, const std::vector<double>& values);

/// The status's message, and LAPACK's number for it.
std::string with_info(const Status& status);

/// Warns on standard error if the estimate of `matrix`'s reciprocal condition leaves `results` in doubt.
void warn_if_singular(const char* matrix, std::optional<double> rcond, const char* results);

}  // namespace tegula::cli
