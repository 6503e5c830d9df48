// The flags that choose eigenvalues and a method, for every command that has them.
#pragma once

#include <CLI/CLI.hpp>

#include "tegula/eigen.hpp"

namespace tegula::cli {

/// Each adds a flag that sets a field of `options`, which must outlive the parsing.
CLI::Option* add_index_flag(CLI::App& parser, EigenOptions& options);
CLI::Option* add_range_flag(CLI::App& parser, EigenOptions& options);
CLI::Option* add_stages_flag(CLI::App& parser, EigenOptions& options);

/// Throws BadInput if --index asks for more than a matrix of order n has.
void require_index_within(const EigenOptions& options, Index n);

}  // namespace tegula::cli
