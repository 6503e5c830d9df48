// The Matrix Market exchange format.
#pragma once

#include <memory>

#include "src/cli/io/matrix_file.hpp"

namespace tegula::cli {

/// Whether the comments that start the file name this format. It takes nothing from the file.
bool has_banner(InputFile& file);

std::unique_ptr<MatrixReader> open_matrix_market(std::unique_ptr<InputFile> file);

/// As a general array.
void write_matrix_market(ByteSink& file, HostMatrix matrix);

}  // namespace tegula::cli
